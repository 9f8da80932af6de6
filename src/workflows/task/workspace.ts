import { conflictMessage, type Delivery, EARLIER_WORK } from '../../domain/remote/delivery';
import { setFields } from '../../domain/set-fields';
import type { Workspace } from '../../domain/task/activity-inputs';
import { stepInput } from '../../domain/task/activity-inputs';
import type { PromptSection } from '../../domain/task/state';
import { adoptSettings, setMessage } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { upgradeWorkspace } from '../../domain/upgrades';
import { longActivity, shortActivity } from '../common/activities';
import { replaysFirstRelease } from '../common/first-release';
import { admit, waitOutBackoff } from './admission';
import { askPerson } from './ask-person';
import type { TaskContext } from './context';
import { installDependencies } from './install';
import { awaitRemoteCall } from './remote';
import { requestSlot } from './resources';
import { runSetup } from './setup';
import { awaitBlockers, updateTracker } from './tracker';

async function waitForTaskEnd(context: TaskContext, id: string): Promise<Task> {
  const watching = context.publisher.watch('task', id, { where: { status: ['done', 'closed'] } });
  try {
    await context.wait({ reason: 'dependency', until: null, detail: id }, () => watching.match !== undefined);
    return watching.match?.value as Task;
  } finally {
    watching.stop();
  }
}

/** Waits for the tasks that this one comes after, and gives the commits to start from. */
async function waitForDependencies(context: TaskContext): Promise<string[]> {
  const commits: string[] = [];
  for (const id of context.task.after) {
    let other = await waitForTaskEnd(context, id);
    if (other.status === 'closed') {
      const reason = other.created_at
        ? `The task ${id}, which this one comes after, was closed. Resume to go on without its work, or reopen it first.`
        : `The task ${id}, which this one comes after, has ended, and its record has expired. Resume to go on without its work.`;
      await askPerson(context, { type: 'policy_escalation', cause: 'dependency', reason });
      other = await waitForTaskEnd(context, id);
    }
    // A merged pull request is in the base already, under other commits if it was squashed.
    if (context.state.delivery && other.pr && other.base === context.task.base) continue;
    if (
      other.status === 'done' &&
      other.head &&
      other.git_dir === context.task.git_dir &&
      other.host === context.task.host
    )
      commits.push(other.landed?.commit ?? other.head);
  }
  return commits;
}

/** Brings the remote's base up to date, for a task that ends as a pull request. Returns whether that worked. */
export async function fetchBase(context: TaskContext): Promise<boolean> {
  const { state, task } = context;
  if (!state.delivery) return true;
  const base = await awaitRemoteCall(context, longActivity(`fetch ${task.base}`).fetchBase(task, state.delivery));
  if (base && !state.started) task.base_commit = base;
  return Boolean(base);
}

/** One attempt to find the task's start commits. */
async function findStart(context: TaskContext): Promise<void> {
  const { state, task } = context;
  if (await waitOutBackoff(context)) return;
  const commits = await waitForDependencies(context);
  await awaitBlockers(context);
  const hasWaited = task.after.length > 0 || state.blockers;
  if (hasWaited && replaysFirstRelease() && !(await fetchBase(context))) return;
  state.startFrom = commits;
}

/** One attempt to wait until work can begin. Until then a task has no worktree, and its base may move. */
async function waitToBegin(context: TaskContext): Promise<boolean> {
  const { state } = context;
  if (state.started || replaysFirstRelease()) return true;
  if (!(await admit(context, state.stage === 'plan' ? 'planner' : 'developer', false))) return false;
  // `setup` must not use up a `resume` that has passed a cap.
  if (state.pendingResume) state.pendingResume.isForAgent = true;
  return fetchBase(context);
}

/** Merges the base into a reopened task's branch: after a squash merge, its next changes would otherwise conflict. */
async function catchUp(context: TaskContext, delivery: Delivery): Promise<boolean> {
  const { state, task } = context;
  if (await waitOutBackoff(context)) return false;
  const moved = await awaitRemoteCall(context, longActivity(`merge ${task.base} in`).mergeBase(task, delivery, true));
  if (moved === undefined) return false;
  if (moved) setFields(task, { head: moved.head, base_commit: moved.base });
  if (moved?.conflicts.length) state.messages.push(conflictMessage(task.base, moved.conflicts));
  delivery.pull = { state: 'none' };
  return true;
}

/** Merges the base into the branch, and takes over the settings by which the line will judge it. */
export async function mergeBaseIn(context: TaskContext): Promise<PromptSection | undefined> {
  const { state, task } = context;
  const { head, base, conflicts, settings } = await context.interruptible(() =>
    shortActivity(`merge ${task.base} in`).mergeBaseIn(stepInput(state)),
  );
  setFields(task, { head, base_commit: base });
  if (settings) adoptSettings(state, settings);
  context.mayHaveEdits = true;
  return conflicts.length > 0 ? conflictMessage(task.base, conflicts) : undefined;
}

export const makeWorktree = (context: TaskContext): Promise<Workspace> =>
  context
    .interruptible(() => shortActivity('worktree').prepareWorkspace(stepInput(context.state)))
    .then(upgradeWorkspace);

/** One attempt to get the worktree ready for work. Returns whether it is ready. */
export async function prepareWorktree(context: TaskContext): Promise<boolean> {
  const { state, task } = context;
  if (!state.startFrom) await findStart(context);
  if (!state.startFrom || !(await waitToBegin(context))) return false;
  if (state.reportedProgress !== 'in_review') await updateTracker(context, 'started');
  const earlySlotRequest = context.firstRelease.joinsEarly() ? requestSlot(context) : undefined;
  const { worktreeGeneration, base, conflicts } = await makeWorktree(context)
    .then((workspace) => context.firstRelease.recordGates(workspace))
    .finally(() => earlySlotRequest);
  if (!state.developed) task.base_commit = base;
  if (!state.developed && conflicts?.length) setMessage(state, conflictMessage(EARLIER_WORK, conflicts));
  if (state.delivery?.pull.state === 'merged' && !(await catchUp(context, state.delivery))) return false;
  if (state.isBehindBase) {
    const conflict = await mergeBaseIn(context);
    if (conflict) setMessage(state, conflict);
    state.isBehindBase = false;
    return false;
  }
  if (!(await installDependencies(context, { worktreeGeneration, conflicts }))) return false;
  return runSetup(context, { worktreeGeneration, conflicts });
}
