import { readlinkSync } from 'node:fs';

/** The name of a process's pid namespace; undefined off Linux, and for a process that is gone or someone else's. */
export function pidSpaceOf(pid: number | 'self'): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/ns/pid`);
  } catch {
    return undefined;
  }
}
