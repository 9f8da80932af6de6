import { setTimeout as sleep } from 'node:timers/promises';
import type { Load } from '../../domain/lease/lease';
import type { ProcStat } from './identity';
import { MS_PER_TICK, procPids, procStat, readProc } from './identity';
import { HAS_PROC, ps } from './ps';

const SAMPLE_MS = 200;

export interface ProcessLoad extends Load {
  pid: number;
  parent: number;
}

const readStats = (): Map<number, ProcStat | undefined> => new Map(procPids().map((pid) => [pid, procStat(pid)]));

/** Every process, with its memory and its share of a core. */
export async function processTable(): Promise<ProcessLoad[]> {
  if (!HAS_PROC) {
    return ps('-axo', 'pid=,ppid=,rss=,pcpu=')
      .split('\n')
      .map((line) => {
        const [pid = 0, parent = 0, kilobytes = 0, cpu_percent = 0] = line.trim().split(/\s+/).map(Number);
        return { pid, parent, memory_bytes: kilobytes * 1024, cpu_percent };
      });
  }
  const [from, before] = [performance.now(), readStats()];
  await sleep(SAMPLE_MS);
  const elapsedMs = performance.now() - from;
  return [...readStats()].map(([pid, stat]) => ({
    pid,
    parent: stat?.parent ?? 0,
    memory_bytes: Number(/VmRSS:\s+(\d+)/.exec(readProc(`${pid}/status`))?.[1] ?? 0) * 1024,
    cpu_percent:
      (Math.max(0, (stat?.cpuTicks ?? 0) - (before.get(pid)?.cpuTicks ?? 0)) * MS_PER_TICK * 100) / elapsedMs,
  }));
}
