import type { Workspace } from '../../activities/tasks/receipt';
import { conflictMessage, type Delivery } from '../../domain/remote/delivery';
import type { Task } from '../../domain/task';
import { stepInput } from '../../domain/task-inputs';
import { attached, quick } from '../kit/activities';
import { sitOutPause } from './admission';
import type { Job } from './job';
import { ask, countFailure } from './people';
import { remotely } from './remote';
import { requestSlot } from './resources';
import { runScript } from './runs';
import { awaitBlockers, tellTracker } from './tracker';

async function endOf(job: Job, id: string): Promise<Task> {
  const watching = job.publisher.watch('task', id, { where: { status: ['done', 'closed'] } });
  try {
    await job.wait({ reason: 'dependency', until: null, detail: id }, () => watching.match !== undefined);
    return watching.match?.value as Task;
  } finally {
    watching.stop();
  }
}

/** Waits for the tasks that this one comes after, and gives the commits to start from. */
async function dependencies(job: Job): Promise<string[]> {
  const commits: string[] = [];
  for (const id of job.task.after) {
    let other = await endOf(job, id);
    if (other.status === 'closed') {
      const reason = other.created_at
        ? `The task ${id}, which this one comes after, was closed. Resume to go on without its work, or reopen it first.`
        : `The task ${id}, which this one comes after, has ended, and its record has expired. Resume to go on without its work.`;
      await ask(job, { type: 'policy_escalation', reason });
      other = await endOf(job, id);
    }
    // A merged pull request is in the base already, under other commits if it was squashed.
    if (job.state.delivery && other.pr && other.base === job.task.base) continue;
    if (other.status === 'done' && other.head && other.git_dir === job.task.git_dir && other.host === job.task.host)
      commits.push(other.head);
  }
  return commits;
}

/** One step towards knowing what the task starts from. A pull request that had to wait starts from the base as it is now. */
async function findStart(job: Job): Promise<void> {
  const { state, task } = job;
  if (await sitOutPause(job)) return;
  const commits = await dependencies(job);
  await awaitBlockers(job);
  if (state.delivery && (task.after.length > 0 || state.blockers)) {
    const base = await remotely(job, attached(`fetch ${task.base}`).fetchBase(task, state.delivery));
    if (!base) return;
    task.base_commit = base;
  }
  state.startFrom = commits;
}

/** A squashed merge shares no commits with the branch, so a reopened task's next change to its own files would conflict. */
async function catchUp(job: Job, delivery: Delivery): Promise<boolean> {
  const { state, task } = job;
  if (await sitOutPause(job)) return false;
  const moved = await remotely(job, attached(`merge ${task.base} in`).mergeBase(task, delivery, true));
  if (moved === undefined) return false;
  if (moved) Object.assign(task, { head: moved.head, base_commit: moved.base });
  if (moved?.conflicts.length) state.messages.push(conflictMessage(task.base, moved.conflicts));
  delivery.outdated = false;
  return true;
}

export const makeWorktree = (job: Job): Promise<Workspace> =>
  job.interruptible(() => quick('worktree').prepareWorkspace(stepInput(job.state)));

/** One step towards a worktree that is ready for work. Says whether it is. */
export async function prepare(job: Job): Promise<boolean> {
  const { state, task } = job;
  if (!state.startFrom) await findStart(job);
  if (!state.startFrom) return false;
  if (state.told !== 'in_review') await tellTracker(job, 'started');
  const asking = job.firstRelease.joinsEarly() ? requestSlot(job) : undefined;
  const { making, base } = await makeWorktree(job)
    .then((workspace) => job.firstRelease.hear(workspace))
    .finally(() => asking);
  if (!state.started) task.base_commit = base;
  if (state.delivery?.outdated && !(await catchUp(job, state.delivery))) return false;
  const { setup } = state.frozen;
  if (setup === undefined || state.setUpIn === making) return true;

  const { ending, failure, log } = await runScript(job, 'setup', setup);
  if (!failure) state.setUpIn = making;
  else if (ending.ended === 'lost') await countFailure(job, failure);
  else
    await ask(job, {
      type: 'policy_escalation',
      reason: `${failure} Fix the cause, then resume to run it again.`,
      log,
    });
  return !failure;
}
