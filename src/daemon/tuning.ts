// By default Node and glibc trade memory for speed, as suits a server. The daemon sits idle on a laptop for days.
import type { Env } from '../domain/process';

export const NODE_FLAGS: string[] = [
  // Each of the daemon's two heaps would keep 32 MB for young objects, and grow fourfold between collections.
  '--max-semi-space-size=4',
  '--heap-growing-percent=30',
  // Such small heaps gain little from the full collections that V8 starts in idle time.
  '--no-memory-reducer',
  // Most of the daemon's code runs too seldom to be compiled, and someone waits whenever it does.
  '--always-sparkplug',
];

/** glibc returns freed blocks of at least this size to the system. By default it raises the threshold up to 32 MB. */
export const MALLOC_ENV: Env = { MALLOC_MMAP_THRESHOLD_: String(2 ** 17) };
