import { isOpen } from '../../domain/remote/delivery';
import { setFields } from '../../domain/set-fields';
import { unreadNotes } from '../../domain/task/notes';
import { invalidVerdictNote, reviewText, stuckFile } from '../../domain/task/reviews';
import type { PromptSection, Stage, TaskState } from '../../domain/task/state';
import { addSummary, keepLatest } from '../../domain/task/timeline';
import { askToAccept } from './accept';
import { askPerson, countFailure } from './ask-person';
import { branchMoved } from './branch-moved';
import { commitEdits, commitRun } from './commit';
import type { TaskContext } from './context';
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
  if (unreadNotes(task).length > 0) return 'plan';
  const { choice, note } = await askPerson(context, { type: 'plan_review', reason: task.plan });
  state.awaitsPlan = choice !== 'approve';
  if (!state.awaitsPlan) return 'develop';
  state.messages = [{ heading: 'Revise the plan', text: note }];
  return 'plan';
}

export async function develop(context: TaskContext): Promise<Stage> {
  const { state } = context;
  if (!(await prepareWorktree(context))) return 'develop';
  if (!state.awaitsCommit) {
    const report = await agentTurn(context, 'developer');
    if (!report) return 'develop';
    addSummary(state, report.summary);
    // What a note corrects is not committed first.
    if (unreadNotes(context.task).length > 0) {
      setFields(state, { retries: 0, messages: [] });
      return 'develop';
    }
  }
  if (!(await commitRun(context))) return 'develop';
  setFields(state, { retries: 0, messages: [] });
  return state.answerOnly ? 'review' : 'check';
}

function afterLastReview({ task, delivery, answerOnly }: TaskState): Stage {
  // An answer has nothing to land or to open a pull request for.
  if (task.landing || (task.deliver === 'land' && !answerOnly)) return 'land';
  return delivery && (!answerOnly || isOpen(delivery)) ? 'deliver' : 'done';
}

export async function review(context: TaskContext): Promise<Stage> {
  const { state, task } = context;
  const checked = task.head;
  if (!(await commitEdits(context))) return 'develop';
  if (task.head !== checked) return 'check';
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
  if (verdict === 'approved') return afterLastReview(state);
  if (verdict === 'needs_human') {
    await askPerson(context, {
      type: 'question',
      reason: reviewText(report.review) || 'The reviewer asks for a person.',
    });
    return 'review';
  }

  const stuck = stuckFile(task.reviews, state.convergeFrom);
  if (task.round >= task.max_rounds) {
    const reason = `The reviewer still asks for changes after round ${task.round}: ${summary}`;
    if ((await askToAccept(context, 'review', { reason })).choice === 'accept') return afterLastReview(state);
    task.max_rounds += state.frozen.rounds;
  } else if (stuck) {
    await askPerson(context, {
      type: 'policy_escalation',
      cause: 'reviews',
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
  setFields(state, { repairs: 0, failedCheck: undefined, messages: [message] });
  return 'develop';
}
