import { AGENTS, runNumber, slotTicket } from '../../domain/task/state';
import { runCount } from '../../home/task-files';
import { log } from '../../system/log';
import type { Engine } from '../engine';
import { stopRuns } from './runs/runs';

/** The calls from a `setup` or `check` that are waiting in line and have released their task's agent slot. */
export const scriptsInLine = new Set<{ task: string }>();

export const scriptIsWaiting = (task: string): boolean => [...scriptsInLine].some((call) => call.task === task);

export const hasSlot = ({ pools }: Engine, task: string): boolean =>
  pools.line(pools.idOf(AGENTS)).holders.has(slotTicket(task));

/** Stops any run after the known ones, releases the task's agent slot, and returns the total number of runs. */
export async function leaveSlot(
  { pools }: Engine,
  task: string,
  knownRuns: number,
  slotRequested: boolean,
): Promise<number> {
  // Release the slot even if the task's files cannot be read.
  const runs = await stopRuns(task, runNumber(knownRuns + 1))
    .then(() => runCount(task))
    .catch((error) => log(`could not look at the runs of ${task}`, error));
  const [pool, id] = [pools.idOf(AGENTS), slotTicket(task)];
  if (slotRequested || pools.line(pool).get(id)) await pools.apply(pool, { do: 'leave', id, why: 'released' });
  return Math.max(knownRuns, runs ?? 0);
}
