// Finds processes, and all that they started.
import { uptime } from 'node:os';
import type { Env, ProcessId } from '../../domain/process';
import { identifyStat, MS_PER_TICK, procPids, procStat, readProc } from './identity';
import { HAS_PROC, type PsRow, psRows } from './ps';

export interface ListedProcess extends ProcessId {
  parent: number;
  /** The leaders of its group and, on Linux, of its session. They may have ended. */
  leaders: number[];
  startedAt: number;
  /** Its environment as one text. From `ps`, this starts with the command line. */
  env(): string;
}

/** For a process that serves everyone, such as the daemon: it is no part of the work that happened to start it. */
export const INDEPENDENT_ENV: Env = { LAYBY_INDEPENDENT: '1' };

export const fromPsRows = (rows: PsRow[]): ListedProcess[] =>
  rows
    .filter(({ state }) => !state.startsWith('Z'))
    .map(({ pid, start, parent, group, command }) => ({
      pid,
      start,
      parent,
      leaders: [group],
      startedAt: Date.parse(`${start} UTC`),
      env: () => command,
    }));

/** Every running process. */
export function listProcesses(): ListedProcess[] {
  if (!HAS_PROC) return fromPsRows(psRows(true));
  const bootedAt = Date.now() - uptime() * 1000;
  return procPids().flatMap((pid) => {
    const stat = procStat(pid);
    const id = identifyStat(pid, stat);
    if (!stat || !id) return [];
    const { parent, group, session, startTicks } = stat;
    const startedAt = bootedAt + Number(startTicks) * MS_PER_TICK;
    return { ...id, parent, leaders: [group, session], startedAt, env: () => readProc(`${pid}/environ`) };
  });
}

/** `roots` with their descendants, and with the members of each group that one of them leads. Never this process. */
export function withFamily(roots: ListedProcess[], all: ListedProcess[]): ListedProcess[] {
  const found = new Set(roots.filter(({ pid }) => pid !== process.pid));
  for (const { pid } of found) {
    for (const other of all) {
      const related = other.parent === pid || other.leaders.includes(pid);
      if (related && other.pid !== process.pid && !other.env().includes('LAYBY_INDEPENDENT=1')) found.add(other);
    }
  }
  return [...found];
}

/** Chooses among the running processes. */
export type Selector = (all: ListedProcess[]) => ListedProcess[];

/** Those of `known` that still run. */
export const among =
  (known: ProcessId[]): Selector =>
  (all) =>
    all.filter(({ pid, start }) => known.some((each) => each.pid === pid && each.start === start));

/** The processes that any of the selectors chooses, with their families. */
export function findProcesses(...selectors: Selector[]): ProcessId[] {
  const all = listProcesses();
  const roots = selectors.flatMap((select) => select(all));
  return withFamily(roots, all).map(({ pid, start }) => ({ pid, start }));
}
