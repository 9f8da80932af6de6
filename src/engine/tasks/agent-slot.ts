import { AGENTS, runNumber, slotTicket } from '../../domain/task/state';
import { runCount } from '../../home/task-files';
import { log } from '../../system/log';
import type { Engine } from '../engine';
import { stopRuns } from './runs/runs';

/** The calls of a `setup` or `check` that wait without their task's agent slot. */
export const scriptsInLine = new Set<{ task: string }>();

export const scriptIsWaiting = (task: string): boolean => [...scriptsInLine].some((call) => call.task === task);

export const hasSlot = ({ pools }: Engine, task: string): boolean =>
  pools.line(pools.idOf(AGENTS)).holders.has(slotTicket(task));

/** Ends any run after the known ones, gives up the task's slot, and gives the number of runs that there have been. */
export async function leaveSlot({ pools }: Engine, task: string, knownRuns: number, asked: boolean): Promise<number> {
  // The slot goes back whatever has become of the task's files.
  const runs = await stopRuns(task, runNumber(knownRuns + 1))
    .then(() => runCount(task))
    .catch((error) => log(`could not look at the runs of ${task}`, error));
  const [pool, id] = [pools.idOf(AGENTS), slotTicket(task)];
  if (asked || pools.line(pool).get(id)) await pools.apply(pool, { do: 'leave', id, why: 'released' });
  return Math.max(knownRuns, runs ?? 0);
}
