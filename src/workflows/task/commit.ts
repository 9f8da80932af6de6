// Commits the worktree, and sends what cannot be committed back to the developer, and then to a person.

import { patched } from '@temporalio/workflow';
import { withoutDenials } from '../../domain/agent/denials';
import { setFields } from '../../domain/set-fields';
import { type CommitResult, stepInput } from '../../domain/task/activity-inputs';
import { canBeCommitted, describeLeftOut, type LeftOut } from '../../domain/task/forbidden-files';
import { setMessage, WORKTREE_GONE } from '../../domain/task/state';
import { shortActivity } from '../common/activities';
import { replaysFirstRelease } from '../common/first-release';
import { askToAccept } from './accept';
import { countFailure } from './ask-person';
import type { TaskContext } from './context';
import { countRepair } from './repairs';

const NOT_ACCEPTED = 'The last run could not be accepted';
const CHANGED_NOTHING = 'The developer changed nothing.';
const WORK_GONE = 'The branch no longer differs from its base. Do the work again, or say why it is not needed.';

async function returnLeftOut(context: TaskContext, leftOut: LeftOut[]): Promise<void> {
  const { state } = context;
  const [paths, list] = [leftOut.map(({ path }) => path), describeLeftOut(leftOut)];
  const wasTold = paths.every((path) => state.leftOutBefore?.includes(path));
  state.leftOutBefore = paths;
  context.event({ type: 'files_left_out', paths: paths.slice(0, 5) });
  const advice = 'Remove them, have git ignore them, or do the work another way. If one must be committed, say why.';
  setMessage(state, {
    heading: NOT_ACCEPTED,
    text: `These are in the worktree, but not on the branch:\n${list}\n${advice}`,
  });
  if (!wasTold && ++state.retries <= state.limits.retries) return;

  const effect = leftOut.every(canBeCommitted)
    ? 'commits them'
    : 'commits those that git can, and goes on without the rest';
  const reason = `These are in the worktree, but not on the branch. \`accept\` ${effect}.\n${list}\n\nThe developer says: ${context.task.summary}`;
  const { choice, note } = await askToAccept(context, 'files', { reason });
  if (choice === 'accept') state.acceptedPaths.push(...paths);
  // The person may have put it right, so the commit is tried before another run.
  setFields(state, { leftOutBefore: undefined, awaitsCommit: choice === 'accept' || !note });
}

async function returnRefusal(context: TaskContext, { hook, log }: NonNullable<CommitResult['refusal']>): Promise<void> {
  const { state } = context;
  const failure = `The repository's ${hook} hook refused the commit.`;
  context.event({ type: 'hook_refused', hook });
  const text = `${failure} Put that right; you may commit the work yourself. The end of its output:`;
  setMessage(state, { heading: NOT_ACCEPTED, text, file: log });
  const exhausted = countRepair(context, failure);
  if (!exhausted) return;

  const reason = `${exhausted} \`accept\` commits without hooks.`;
  const { choice, note } = await askToAccept(context, 'hooks', { reason, log });
  if (choice === 'accept') state.skipsHooks = true;
  state.awaitsCommit = choice === 'accept' || !note;
}

/** Why a branch that equals its base is not the end of the work, unless the developer's answer is. */
function whyNoAnswer({ state, task }: TaskContext, afterRun: boolean): string | undefined {
  if (!task.summary.trim() || replaysFirstRelease()) return CHANGED_NOTHING;
  if (!withoutDenials(task.summary) && patched('denials are no answer')) return `${CHANGED_NOTHING} ${task.summary}`;
  // The summary describes work, which has gone since.
  if (!afterRun && !state.answerOnly && patched('lost work is no answer')) return WORK_GONE;
  return undefined;
}

/** Records a commit. Returns whether the task can go on with it; if not, the developer's next prompt says why. */
async function takeCommit(context: TaskContext, result: CommitResult | undefined, afterRun: boolean): Promise<boolean> {
  const { state, task } = context;
  context.mayHaveEdits = false;
  const leftOut = result?.leftOut ?? [];
  const isEmpty = result && !result.changed && leftOut.length === 0;
  const problem = result ? (result.problem ?? (isEmpty && whyNoAnswer(context, afterRun))) : WORKTREE_GONE.message;
  if (!result || problem) {
    setMessage(state, { heading: NOT_ACCEPTED, text: problem as string });
    await countFailure(context, problem as string);
    return false;
  }
  if (result.refusal) {
    await returnRefusal(context, result.refusal);
    return false;
  }

  setFields(task, { head: result.head, base_commit: result.base ?? task.base_commit });
  if (result.tree !== state.tree) state.forReviewer = [];
  setFields(state, { tree: result.tree, answerOnly: !result.changed });
  if (leftOut.length > 0) await returnLeftOut(context, leftOut);
  else state.leftOutBefore = undefined;
  return leftOut.length === 0;
}

const commitWorktree = (context: TaskContext, summary?: string): Promise<CommitResult | undefined> =>
  context.interruptible(() =>
    shortActivity('commit the work').commitWork(stepInput(context.state), { unfinished: false, summary }),
  );

/** Commits what the developer's last run left. Returns whether the task can go on. */
export async function commitRun(context: TaskContext): Promise<boolean> {
  const { state, task } = context;
  state.awaitsCommit = !replaysFirstRelease();
  context.consumeResume();
  const result = await commitWorktree(context, withoutDenials(task.summary));
  state.awaitsCommit = false;
  return takeCommit(context, result, true);
}

/** Commits what a person may have changed while the task stood still. Returns whether the task can go on. */
export async function commitEdits(context: TaskContext): Promise<boolean> {
  if (!context.mayHaveEdits || replaysFirstRelease()) return true;
  const result = await commitWorktree(context);
  // A worktree that is gone has no edits.
  return result === undefined || takeCommit(context, result, false);
}
