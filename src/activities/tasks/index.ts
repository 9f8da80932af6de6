import type { RunReport } from '../../domain/agent';
import type { WithNews } from '../../domain/gate-news';
import { AGENTS, runNumber, slotTicket, type TaskState } from '../../domain/task-state';
import { tellAccount } from '../../engine/accounts';
import type { Engine } from '../../engine/engine';
import { gateNews } from '../gates';
import { type Frozen, freezeProfiles } from './frozen-profiles';
import { expectNoWork, handOff, prepareHandOff, takeWork } from './hand-off';
import { runCount } from './places';
import { stopRuns } from './runs';
import { startAgent, startScript } from './start-run';
import { type Watched, watchAgent, watchScript } from './watch-run';
import { branchHead, clearAway, prepareWorkspace, type Workspace } from './workspace';

export interface WatchedAgent extends Watched {
  /** The cap mark that the model's first reply lifts. */
  lifts?: { account: string; generation: number };
}

function watchAgentFor(engine: Engine, { lifts, ...watched }: WatchedAgent): Promise<RunReport> {
  prepareHandOff(watched);
  return watchAgent(watched, {
    onReply: lifts && (() => tellAccount(engine, lifts.account, { do: 'lift', generation: lifts.generation })),
    onEnd: (report, cleared) => handOff(engine, watched, report, cleared),
  });
}

/** Ends any run after the `known` ones, gives up the task's slot, and gives the number of runs that there have been. */
async function leaveSlot({ pools }: Engine, task: string, known: number, asked: boolean): Promise<number> {
  expectNoWork(task);
  await stopRuns(task, runNumber(known + 1));
  const [pool, id] = [pools.idOf(AGENTS), slotTicket(task)];
  if (asked || pools.line(pool).get(id)) await pools.apply(pool, { do: 'leave', id, why: 'released' });
  return Math.max(known, runCount(task));
}

const plain = { commitWork: takeWork, branchHead, clearAway, startAgent, startScript, watchScript, stopRuns };

export type TaskActivities = typeof plain & {
  prepareWorkspace(state: TaskState): Promise<Workspace & WithNews>;
  watchAgent(watched: WatchedAgent): Promise<RunReport>;
  leaveSlot(task: string, known: number, asked: boolean): Promise<number>;
  freezeProfiles(task: string, names: string[]): Promise<Frozen>;
};

export const taskActivities = (engine: Engine): TaskActivities => ({
  ...plain,
  prepareWorkspace: async (state) => ({ ...(await prepareWorkspace(state)), news: gateNews(engine) }),
  watchAgent: (watched) => watchAgentFor(engine, watched),
  leaveSlot: (...args) => leaveSlot(engine, ...args),
  freezeProfiles: async (task, names) => freezeProfiles(engine.host, task, names),
});
