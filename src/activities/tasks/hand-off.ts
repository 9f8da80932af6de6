// From a developer's exit to the next run. The workflow decides what follows; this only begins, ahead of it, work that
// it is about to ask for. All of it is in memory: after a restart the workflow asks, and waits a little longer.
import type { RunReport } from '../../domain/agent';
import { workflowIdOf } from '../../domain/records';
import { RUN_ENDED, type RunEnded, type TaskState } from '../../domain/task-state';
import { SECOND } from '../../domain/time';
import type { Engine } from '../../engine/engine';
import { log } from '../../engine/log';
import type { Env } from '../../home/environments';
import { gateNews } from '../gates';
import { missingIdentity } from '../git/git';
import type { Snapshot } from '../git/snapshot';
import { settleCheckout } from '../git/worktree';
import { reviewPath, taskEnv } from './places';
import type { Watched } from './watch-run';
import { commitWork, pinForReview } from './workspace';

interface Developer {
  run: string;
  state: TaskState;
  identity?: Env;
  /** Set once it has finished. */
  work?: Promise<Snapshot | undefined>;
}

/** By task, the developer that this daemon has started. */
const developers = new Map<string, Developer>();

export const expectWork = (state: TaskState, run: string): void => void developers.set(state.task.id, { run, state });

/** For a developer that has yielded, whose work is half done, and for a task that stands still. */
export const expectNoWork = (task: string): void => void developers.delete(task);

function developerOf({ task, run }: Watched): Developer | undefined {
  const developer = developers.get(task);
  return developer?.run === run ? developer : undefined;
}

const unawaited = (work: Promise<unknown>): void =>
  void work.catch((error) => log('could not prepare a review', error));

/** Makes the reviewer's checkout while the developer works, so that later it only has to follow the diff. */
export function prepareHandOff(watched: Watched): void {
  const developer = developerOf(watched);
  if (!developer) return;
  const { task } = developer.state;
  const env = taskEnv(task.id);
  unawaited(pinForReview(task, task.head ?? task.base_commit).then(() => settleCheckout(env, reviewPath(task.id))));
  unawaited(missingIdentity(task.worktree, env).then((identity) => Object.assign(developer, { identity })));
}

/**
 * Commits a finished developer's work while the workflow is told by update, which reaches it before anything is
 * stored. If the update is lost, the activity's result says the same.
 */
export async function handOff(
  engine: Engine,
  watched: Watched,
  report: RunReport,
  cleared: Promise<void>,
): Promise<void> {
  const developer = developerOf(watched);
  if (!developer || developer.work || report.stop !== 'finished') return;
  const { run, state } = developer;
  developer.work = cleared.then(() => commitWork(state, false, developer.identity));
  unawaited(developer.work.then(async (work) => work?.changed && pinForReview(state.task, work.head)));

  const { client } = engine;
  const workflow = client.workflow.getHandle(workflowIdOf('task', watched.task));
  const tell = (): Promise<void> =>
    workflow.executeUpdate<void, [RunEnded]>(RUN_ENDED, { args: [{ run, report, news: gateNews(engine) }] });
  await client.withDeadline(Date.now() + SECOND, tell).catch(() => {});
}

/** `commitWork`, unless that was begun for this very run. */
export function takeWork(state: TaskState, unfinished: boolean): Promise<Snapshot | undefined> {
  const developer = developers.get(state.task.id);
  expectNoWork(state.task.id);
  return (developer?.state.runs === state.runs && developer.work) || commitWork(state, unfinished);
}
