import { setTimeout as sleep } from 'node:timers/promises';
import type { Env, ProcessId } from '../../domain/process';
import { errorCode } from '../files';
import { shortHash } from '../hash';
import { inHome } from '../paths';
import { HAS_PROC, identify, isAlive, procPids, ps, readProc } from './identity';

const GRACE_MS = 3000;
const MAX_PASSES = 10;

// One variable per label, so that marks nest. The hash includes the home, so that two homes never collide.
const markName = (label: string): string => `LAYBY_MARK_${shortHash(`${inHome()}\0${label}`, 16)}`;

/** The variable by which `markedProcesses` finds a process and its descendants, even those that left its group. */
export const markEnv = (label: string): Env => ({ [markName(label)]: '1' });

/** The other processes whose environment, as one text, passes this test. */
export function processesWith(wanted: (env: string) => boolean): ProcessId[] {
  const pids = HAS_PROC
    ? procPids().filter((pid) => wanted(readProc(`${pid}/environ`)))
    : ps('-axEww', '-o', 'pid=,command=')
        .split('\n')
        .filter(wanted)
        .map((line) => Number.parseInt(line, 10));
  return pids.flatMap((pid) => identify(pid) ?? []).filter(({ pid }) => pid !== process.pid);
}

function markTest(labels: string[]): (env: string) => boolean {
  const names = new Set(labels.map(markName));
  return (env) => env.match(/LAYBY_MARK_\w{16}(?==1)/g)?.some((name) => names.has(name)) ?? false;
}

/** The processes that have any of these marks. */
export const markedProcesses = (...labels: string[]): ProcessId[] => processesWith(markTest(labels));

/** Signals a process, or with `group` the group that it leads. A recycled pid and this process are left alone. */
export function signalProcess(target: ProcessId, signal: NodeJS.Signals, group = false): void {
  if (target.pid <= 1 || target.pid === process.pid || !isAlive(target)) return;
  try {
    process.kill(group ? -target.pid : target.pid, signal);
  } catch (error) {
    if (errorCode(error) !== 'ESRCH' && errorCode(error) !== 'EPERM') throw error;
  }
}

/** Asks processes to end, kills those that do not, and says whether all are gone. */
export async function endProcesses(targets: ProcessId[]): Promise<boolean> {
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    for (const target of targets) signalProcess(target, signal);
    const deadline = Date.now() + GRACE_MS;
    while (targets.some(isAlive) && Date.now() < deadline) await sleep(10);
  }
  return !targets.some(isAlive);
}

/** Ends every process marked with `label`, including those started meanwhile. False if any survives. */
export async function endMarkedProcesses(label: string): Promise<boolean> {
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const found = markedProcesses(label);
    if (found.length === 0) return true;
    if (!(await endProcesses(found))) return false;
  }
  return false;
}
