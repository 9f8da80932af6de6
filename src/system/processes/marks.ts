import { setTimeout as sleep } from 'node:timers/promises';
import type { Env, ProcessId } from '../../domain/process';
import { errorCode } from '../files';
import { shortHash } from '../hash';
import { inHome } from '../paths';
import { among, findProcesses, type Selector } from './family';
import { isAlive } from './identity';

const GRACE_MS = 3000;
const MAX_PASSES = 10;

// One variable per label, so that marks nest. The hash includes the home, so that two homes never collide.
const markName = (label: string): string => `LAYBY_MARK_${shortHash(`${inHome()}\0${label}`, 16)}`;

/** The variable by which `markedProcesses` finds a process and its descendants, even those that left its group. */
export const markEnv = (label: string): Env => ({ [markName(label)]: '1' });

/** The processes that show any of these marks. One that cleared its environment shows none, nor does `sh` on macOS. */
export function marked(...labels: string[]): Selector {
  const names = new Set(labels.map(markName));
  return (all) =>
    all.filter(({ env }) =>
      env()
        .match(/LAYBY_MARK_\w{16}(?==1)/g)
        ?.some((name) => names.has(name)),
    );
}

/** The processes that have any of these marks, with their families. */
export const markedProcesses = (...labels: string[]): ProcessId[] => findProcesses(marked(...labels));

/**
 * Signals a process, or with `group` the group that it leads, and says whether it did. A recycled pid and this process
 * are left alone.
 */
export function signalProcess(target: ProcessId, signal: NodeJS.Signals, group = false): boolean {
  if (target.pid <= 1 || target.pid === process.pid || !isAlive(target)) return false;
  try {
    return process.kill(group ? -target.pid : target.pid, signal);
  } catch (error) {
    if (errorCode(error) !== 'ESRCH' && errorCode(error) !== 'EPERM') throw error;
    return false;
  }
}

/** Signals the targets, and waits a while for those that the signal reached. */
async function signalAndWait(targets: ProcessId[], signal: NodeJS.Signals): Promise<void> {
  const reached = targets.filter((target) => signalProcess(target, signal));
  const deadline = Date.now() + GRACE_MS;
  while (reached.some(isAlive) && Date.now() < deadline) await sleep(10);
}

/**
 * Asks the selected processes and their families to end, and kills those that do not, or that were started meanwhile.
 * False if any survives.
 */
export async function endSelected(...selectors: Selector[]): Promise<boolean> {
  let found = findProcesses(...selectors);
  for (let pass = 0; pass < MAX_PASSES && found.length > 0; pass++) {
    await signalAndWait(found, pass === 0 ? 'SIGTERM' : 'SIGKILL');
    if (pass > 0 && found.some(isAlive)) return false;
    // Once a parent or a group's leader has ended, nothing else may tie a process to the rest.
    const pids = new Set(found.map(({ pid }) => pid));
    const inTheirGroups: Selector = (all) => all.filter(({ leaders }) => leaders.some((pid) => pids.has(pid)));
    found = findProcesses(...selectors, among(found), inTheirGroups);
  }
  return found.length === 0;
}

/** Ends these processes and their families. False if any survives. */
export const endProcesses = async (targets: ProcessId[]): Promise<boolean> =>
  targets.length === 0 || endSelected(among(targets));

/** Ends every process marked with `label`, and their families. False if any survives. */
export const endMarkedProcesses = (label: string): Promise<boolean> => endSelected(marked(label));
