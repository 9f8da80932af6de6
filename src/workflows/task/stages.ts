import { setFields } from '../../domain/set-fields';
import { stepInput } from '../../domain/task/activity-inputs';
import { invalidVerdictNote, reviewText, stuckFile } from '../../domain/task/reviews';
import { type PromptSection, type Stage, WORKTREE_GONE } from '../../domain/task/state';
import { keepLatest } from '../../domain/task/timeline';
import { shortActivity } from '../common/activities';
import { replaysFirstRelease } from '../common/first-release';
import { askPerson, countFailure } from './ask-person';
import type { TaskContext } from './context';
import { runScript } from './runs';
import { agentTurn } from './turn';
import { prepareWorktree } from './workspace';

const KEPT_REVIEWS = 10;

export async function plan(context: TaskContext): Promise<Stage> {
  const { state, task } = context;
  const report = (await prepareWorktree(context)) && (await agentTurn(context, 'planner'));
  if (!report) return 'plan';
  if (!report.summary.trim()) {
    await countFailure(context, 'The planner gave no plan.');
    return 'plan';
  }
  setFields(state, { retries: 0, messages: [] });
  task.plan = report.summary;
  const { choice, note } = await askPerson(context, { type: 'plan_review', reason: task.plan });
  if (choice === 'approve') return 'develop';
  state.messages = [{ heading: 'Revise the plan', text: note }];
  return 'plan';
}

export async function develop(context: TaskContext): Promise<Stage> {
  const { state, task } = context;
  if (!(await prepareWorktree(context))) return 'develop';
  if (!state.awaitsCommit) {
    const report = await agentTurn(context, 'developer');
    if (!report) return 'develop';
    task.summary = report.summary;
  }

  state.awaitsCommit = !replaysFirstRelease();
  context.consumeResume();
  const snapshot = await context.interruptible(() =>
    shortActivity('commit the work').commitWork(stepInput(state), false),
  );
  state.awaitsCommit = false;
  if (!snapshot?.changed || snapshot.problem) {
    const text = snapshot ? (snapshot.problem ?? 'The developer changed nothing.') : WORKTREE_GONE.message;
    const heading = 'The last run could not be accepted';
    state.messages = [...state.messages.filter((message) => message.heading !== heading), { heading, text }];
    await countFailure(context, text);
    return 'develop';
  }
  setFields(state, { retries: 0, messages: [] });
  task.head = snapshot.head;
  return 'check';
}

/** Whether the branch has a new commit, which must be checked first. A branch that keeps moving uses up the retries. */
async function branchMoved(context: TaskContext, during: string): Promise<boolean> {
  const { state, task } = context;
  const head =
    (await context.interruptible(() => shortActivity('read the branch').branchHead(stepInput(state)))) ?? task.head;
  if (head === task.head) return false;
  task.head = head;
  // Restore the count, since each check that passed in between has reset `retries`.
  if (!replaysFirstRelease()) state.retries = state.branchMoves++;
  await countFailure(context, `The branch moved during ${during}.`);
  return true;
}

export async function check(context: TaskContext): Promise<Stage> {
  const { state } = context;
  if (state.frozen.check === undefined) return 'review';
  // An `install` that the developer broke sends the task back.
  if (!(await prepareWorktree(context))) return state.stage;
  const { ending, failure, log } = await runScript(context, 'check', state.frozen.check);
  if (failure && ending.ended === 'lost') {
    await countFailure(context, failure);
    return 'check';
  }
  state.retries = 0;
  if (!failure) return !replaysFirstRelease() && (await branchMoved(context, '`check`')) ? 'check' : 'review';

  state.messages = [
    { heading: 'The check failed', text: `${failure} Make it pass. The end of its output:`, file: log },
  ];
  if (++state.repairs > state.limits.repairs) {
    await askPerson(context, {
      type: 'attempts_exhausted',
      reason: `${failure} It has failed ${state.repairs} times in this round.`,
      log,
    });
  }
  return 'develop';
}

export async function review(context: TaskContext): Promise<Stage> {
  const { state, task } = context;
  // The reviewer has its own checkout, but the stack runs from the worktree.
  if (state.frozen.stack !== undefined && !(await prepareWorktree(context))) return 'review';
  const report = await agentTurn(context, 'reviewer');
  if (!report) return 'review';
  if (!report.review) {
    state.invalidVerdict = invalidVerdictNote(report);
    await countFailure(
      context,
      `The reviewer (${report.profile}) gave no valid verdict. ${report.reviewProblem ?? ''}`.trim(),
    );
    return 'review';
  }
  state.invalidVerdict = undefined;
  if (await branchMoved(context, 'the review')) return 'check';

  const { verdict, summary, findings } = report.review;
  const head = task.head as string;
  state.retries = 0;
  state.branchMoves = 0;
  keepLatest(task.reviews, { ...report.review, round: task.round, head, profile: report.profile }, KEPT_REVIEWS);
  context.event({ type: 'reviewed', round: task.round, verdict, findings: findings.length });
  if (verdict === 'approved') return state.delivery ? 'deliver' : 'done';
  if (verdict === 'needs_human') {
    await askPerson(context, {
      type: 'question',
      reason: reviewText(report.review) || 'The reviewer asks for a person.',
    });
    return 'review';
  }

  const stuck = stuckFile(task.reviews, state.convergeFrom);
  if (task.round >= task.max_rounds) {
    await askPerson(context, {
      type: 'attempts_exhausted',
      reason: `The reviewer still asks for changes after round ${task.round}: ${summary}`,
    });
    task.max_rounds += state.frozen.rounds;
  } else if (stuck) {
    await askPerson(context, {
      type: 'policy_escalation',
      reason: `The reviews do not converge: ${stuck} had a blocking finding three rounds running.`,
    });
  }
  if (stuck) state.convergeFrom = task.round + 1;
  return nextRound(context, {
    heading: 'The reviewer asks for changes',
    text: reviewText(report.review) || 'No reason was given.',
  });
}

/** Sends the task back to its developer for another round. */
export function nextRound({ state, task }: TaskContext, message: PromptSection): Stage {
  task.round++;
  setFields(state, { repairs: 0, messages: [message] });
  return 'develop';
}
