import { readProc } from './identity';
import { HAS_PROC, ps } from './ps';

/** A process's memory in megabytes; 0 if it has ended. A leak ends up in swap, so on Linux that counts too. */
export function megabytesOf(pid: number): number {
  const kilobytes = HAS_PROC
    ? (readProc(`${pid}/status`).match(/(?<=^Vm(?:RSS|Swap):\s+)\d+/gm) ?? [])
    : [ps('-o', 'rss=', '-p', String(pid))];
  return Math.round(kilobytes.map(Number).reduce((sum, each) => sum + each, 0) / 1024);
}
