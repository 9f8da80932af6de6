import type { RunReport } from '../../domain/agent';
import { AGENTS, runNumber, slotTicket } from '../../domain/task-state';
import { tellAccount } from '../../engine/accounts';
import type { Engine } from '../../engine/engine';
import { log } from '../../engine/log';
import { hasSlot } from '../../engine/slot-lending';
import { type Frozen, freezeProfiles } from './frozen-profiles';
import { runCount } from './places';
import { stopRuns } from './runs';
import { startAgent, startScript } from './start-run';
import { stopSteps } from './stoppable';
import { type ScriptEnding, type Watched, watchAgent, watchScript } from './watch-run';
import { branchHead, clearAway, commitWork, prepareWorkspace } from './workspace';

export interface WatchedAgent extends Watched {
  /** The cap mark that the model's first reply lifts. */
  lifts?: { account: string; generation: number };
}

const watchAgentFor = (engine: Engine, { lifts, ...watched }: WatchedAgent): Promise<RunReport> =>
  watchAgent(
    watched,
    lifts && (() => tellAccount(engine, lifts.account, { do: 'lift', generation: lifts.generation })),
  );

/** Ends any run after the `known` ones, gives up the task's slot, and gives the number of runs that there have been. */
async function leaveSlot({ pools }: Engine, task: string, known: number, asked: boolean): Promise<number> {
  // The slot goes back whatever has become of the task's files.
  const runs = await stopRuns(task, runNumber(known + 1))
    .then(() => runCount(task))
    .catch((error) => log(`could not look at the runs of ${task}`, error));
  const [pool, id] = [pools.idOf(AGENTS), slotTicket(task)];
  if (asked || pools.line(pool).get(id)) await pools.apply(pool, { do: 'leave', id, why: 'released' });
  return Math.max(known, runs ?? 0);
}

/** Ends all that runs for a task: its agent or script, and layby's own steps. */
async function stopEverything(task: string): Promise<void> {
  await Promise.all([stopSteps(task), stopRuns(task)]);
}

const plain = {
  prepareWorkspace,
  commitWork,
  branchHead,
  clearAway,
  startAgent,
  startScript,
  stopRuns: stopEverything,
};

export type TaskActivities = typeof plain & {
  watchAgent(watched: WatchedAgent): Promise<RunReport>;
  watchScript(watched: Watched, keepChildren: boolean): Promise<ScriptEnding>;
  leaveSlot(task: string, known: number, asked: boolean): Promise<number>;
  freezeProfiles(task: string, names: string[]): Promise<Frozen>;
};

export const taskActivities = (engine: Engine): TaskActivities => ({
  ...plain,
  watchAgent: (watched) => watchAgentFor(engine, watched),
  watchScript: (watched, keepChildren) => watchScript(watched, keepChildren, () => hasSlot(engine, watched.task)),
  leaveSlot: (...args) => leaveSlot(engine, ...args),
  freezeProfiles: async (task, names) => freezeProfiles(engine.host, task, names),
});
