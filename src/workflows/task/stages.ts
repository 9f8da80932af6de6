import { reviewText, stuckFile } from '../../domain/reviews';
import { stepInput } from '../../domain/task-inputs';
import { keepLatest } from '../../domain/task-ledger';
import { type Message, type Stage, WORKTREE_GONE } from '../../domain/task-state';
import { quick } from '../kit/activities';
import { replaysFirstRelease } from '../kit/released';
import type { Job } from './job';
import { ask, countFailure } from './people';
import { runScript } from './runs';
import { agentTurn } from './turn';
import { prepare } from './workspace';

const KEPT_REVIEWS = 10;

export async function plan(job: Job): Promise<Stage> {
  const { state, task } = job;
  const report = (await prepare(job)) && (await agentTurn(job, 'planner'));
  if (!report) return 'plan';
  if (!report.summary.trim()) {
    await countFailure(job, 'The planner gave no plan.');
    return 'plan';
  }
  Object.assign(state, { retries: 0, messages: [] });
  task.plan = report.summary;
  const { choice, note } = await ask(job, { type: 'plan_review', reason: task.plan });
  if (choice === 'approve') return 'develop';
  state.messages = [{ heading: 'Revise the plan', text: note }];
  return 'plan';
}

export async function develop(job: Job): Promise<Stage> {
  const { state, task } = job;
  if (!(await prepare(job))) return 'develop';
  if (!state.awaitsCommit) {
    const report = await agentTurn(job, 'developer');
    if (!report) return 'develop';
    task.summary = report.summary;
  }

  state.awaitsCommit = !replaysFirstRelease();
  job.spendResume();
  const snapshot = await job.interruptible(() => quick('commit the work').commitWork(stepInput(state), false));
  state.awaitsCommit = false;
  if (!snapshot?.changed || snapshot.problem) {
    const text = snapshot ? (snapshot.problem ?? 'The developer changed nothing.') : WORKTREE_GONE.message;
    const heading = 'The last run could not be accepted';
    state.messages = [...state.messages.filter((message) => message.heading !== heading), { heading, text }];
    await countFailure(job, text);
    return 'develop';
  }
  Object.assign(state, { retries: 0, messages: [] });
  task.head = snapshot.head;
  return 'check';
}

/** A commit that nobody has checked is checked first. A branch that keeps moving uses up the retries. */
async function branchMoved(job: Job, during: string): Promise<boolean> {
  const { state, task } = job;
  const head = (await job.interruptible(() => quick('read the branch').branchHead(stepInput(state)))) ?? task.head;
  if (head === task.head) return false;
  task.head = head;
  // Each check that passes in between has renewed the retries.
  if (!replaysFirstRelease()) state.retries = state.branchMoves++;
  await countFailure(job, `The branch moved during ${during}.`);
  return true;
}

export async function check(job: Job): Promise<Stage> {
  const { state } = job;
  if (state.frozen.check === undefined) return 'review';
  if (!(await prepare(job))) return 'check';
  const { ending, failure, log } = await runScript(job, 'check', state.frozen.check);
  if (failure && ending.ended === 'lost') {
    await countFailure(job, failure);
    return 'check';
  }
  state.retries = 0;
  if (!failure) return !replaysFirstRelease() && (await branchMoved(job, '`check`')) ? 'check' : 'review';

  state.messages = [
    { heading: 'The check failed', text: `${failure} Make it pass. The end of its output:`, file: log },
  ];
  if (++state.repairs > state.limits.repairs) {
    await ask(job, {
      type: 'attempts_exhausted',
      reason: `${failure} It has failed ${state.repairs} times in this round.`,
      log,
    });
  }
  return 'develop';
}

export async function review(job: Job): Promise<Stage> {
  const { state, task } = job;
  // The reviewer has a checkout of its own, but the stack stands on the worktree.
  if (state.frozen.stack !== undefined && !(await prepare(job))) return 'review';
  const report = await agentTurn(job, 'reviewer');
  if (!report) return 'review';
  if (!report.review) {
    await countFailure(job, `The reviewer (${report.profile}) gave no valid verdict.`);
    return 'review';
  }
  if (await branchMoved(job, 'the review')) return 'check';

  const { verdict, summary, findings } = report.review;
  const head = task.head as string;
  state.retries = 0;
  state.branchMoves = 0;
  keepLatest(task.reviews, { ...report.review, round: task.round, head, profile: report.profile }, KEPT_REVIEWS);
  job.event('reviewed', { round: task.round, verdict, findings: findings.length });
  if (verdict === 'approved') return state.delivery ? 'deliver' : 'done';
  if (verdict === 'needs_human') {
    await ask(job, { type: 'question', reason: reviewText(report.review) || 'The reviewer asks for a person.' });
    return 'review';
  }

  const stuck = stuckFile(task.reviews, state.convergeFrom);
  if (task.round >= task.max_rounds) {
    await ask(job, {
      type: 'attempts_exhausted',
      reason: `The reviewer still asks for changes after round ${task.round}: ${summary}`,
    });
    task.max_rounds += state.frozen.rounds;
  } else if (stuck) {
    await ask(job, {
      type: 'policy_escalation',
      reason: `The reviews do not converge: ${stuck} had a blocking finding three rounds running.`,
    });
  }
  if (stuck) state.convergeFrom = task.round + 1;
  return nextRound(job, {
    heading: 'The reviewer asks for changes',
    text: reviewText(report.review) || 'No reason was given.',
  });
}

/** Sends the task back to its developer for another round. */
export function nextRound({ state, task }: Job, message: Message): Stage {
  task.round++;
  Object.assign(state, { repairs: 0, messages: [message] });
  return 'develop';
}
