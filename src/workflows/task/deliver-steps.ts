// What a task does about each state of its pull request. The choice is made in src/domain/remote/delivery.ts.
import type { Moved, Retarget } from '../../activities/tasks/catch-up';
import { conflictMessage, type Delivery, type Step } from '../../domain/remote/delivery';
import { keepLatest } from '../../domain/task-ledger';
import type { Message, Stage } from '../../domain/task-state';
import { formatDuration } from '../../domain/time';
import { attached } from '../kit/activities';
import type { Job } from './job';
import { askWhileOpen, backOff, remotely, unlessFault } from './remote';
import { nextRound } from './stages';
import { makeWorktree } from './workspace';

export interface Situation {
  job: Job;
  delivery: Delivery;
  /** Whether the pull request has changed so that it asks for another step. An open question is then taken back. */
  moot(): boolean;
}

type Taking<Name extends Step['do']> = (situation: Situation, step: Extract<Step, { do: Name }>) => Promise<Stage>;

/** A round that the reviewing agent did not ask for, so it leaves as many of its rounds as there were. */
function repairRound(job: Job, message: Message): Stage {
  job.task.max_rounds++;
  job.state.convergeFrom = job.task.round + 1;
  return nextRound(job, message);
}

/** A branch that has moved is checked and reviewed again, by way of the developer if it has conflicts. */
export function afterMove(job: Job, { head, base, conflicts }: Moved, what: string): Stage {
  Object.assign(job.task, { head, base_commit: base });
  job.event(conflicts.length > 0 ? 'conflict' : 'caught_up', { head, reason: `merging ${what}` });
  if (conflicts.length === 0) return 'check';
  return repairRound(job, conflictMessage(what, conflicts));
}

/** Against another base, the pull request may hold commits that no review has seen. */
export function afterRetarget(job: Job, delivery: Delivery, retarget: Retarget): Stage {
  const sameWork = retarget.base_commit === job.task.base_commit;
  job.event('base_changed', { from: job.task.base, to: retarget.base });
  Object.assign(job.task, retarget);
  Object.assign(delivery, { consent: undefined, queued: undefined, retargeted: delivery.pushed });
  return sameWork ? 'deliver' : 'review';
}

export function endAs(job: Job, state: 'merged' | 'closed'): Stage {
  const type = `pr_${state}`;
  if (job.task.events.at(-1)?.type !== type) job.event(type, { pr: job.task.pr?.number });
  return state === 'merged' ? 'done' : 'closed';
}

const followBase: Taking<'follow_base'> = async ({ delivery }) => {
  delivery.published = undefined;
  return 'deliver';
};

const takeCommits: Taking<'take_commits'> = async ({ delivery }, { head }) => {
  Object.assign(delivery, { published: undefined, lagging: head });
  return 'deliver';
};

const answerReviews: Taking<'answer_reviews'> = async ({ job, delivery, moot }, { reviews }) => {
  const ids = reviews.map(({ id }) => id);
  const file = await remotely(job, attached("read people's reviews").saveReviews(job.task, delivery, ids), moot);
  if (!file) return 'deliver';
  for (const id of ids) keepLatest(delivery.answered, id);
  delivery.consent = undefined;
  job.event('changes_requested', { by: reviews.map(({ author }) => author).join(', ') });
  const text = 'These are their comments on the pull request. Address each, or say why not.';
  return repairRound(job, { heading: 'A maintainer asks for changes', text, file, whole: true });
};

async function mergeBase({ job, delivery, moot }: Situation): Promise<Stage> {
  const { task } = job;
  const mayRepair = delivery.conflictRepairs === 0;
  await makeWorktree(job);
  const moved = await remotely(job, attached(`merge ${task.base} in`).mergeBase(task, delivery, mayRepair), moot);
  if (moved === null) backOff(job, { kind: 'outage', message: `GitHub does not yet see ${task.base} in the branch` });
  if (!moved) return 'deliver';
  if (moved.conflicts.length > 0) delivery.conflictRepairs++;
  if (moved.conflicts.length === 0 || mayRepair) return afterMove(job, moved, task.base);
  const reason = `${task.pr?.url} conflicts with ${task.base} again after a repair, in ${moved.conflicts.join(', ')}. Resolve it on the branch, or resume for another repair round.`;
  if (await askWhileOpen(job, { type: 'policy_escalation', reason }, moot)) delivery.conflictRepairs = 0;
  return 'deliver';
}

const wait: Taking<'wait'> = async ({ job, delivery, moot }, { on }) => {
  const limit = job.state.limits.ci_pending;
  delivery.pendingSince ??= Date.now();
  const detail = `${job.task.pr?.url} waits for ${on}`;
  if (await job.wait({ reason: 'ci', until: null, detail }, moot, delivery.pendingSince + limit)) return 'deliver';
  const reason = `${detail}, and has for ${formatDuration(limit)}. See to that on GitHub, or resume to wait as long again.`;
  await askWhileOpen(job, { type: 'policy_escalation', reason }, moot);
  Object.assign(delivery, { pendingSince: undefined, lagging: undefined });
  return 'deliver';
};

const fixChecks: Taking<'fix_checks'> = async ({ job, delivery, moot }, { failed }) => {
  const { state, task } = job;
  const file = await remotely(job, attached('read the failing logs').saveFailures(task, delivery), moot);
  if (file === null) return wait({ job, delivery, moot }, { do: 'wait', on: 'its checks' });
  if (!file) return 'deliver';
  if (delivery.ciRepairs >= state.limits.ci_repairs) {
    const reason = `CI fails on ${task.pr?.url} (${failed.join(', ')}) after ${delivery.ciRepairs} repairs.`;
    if (!(await askWhileOpen(job, { type: 'attempts_exhausted', reason, log: file }, moot))) return 'deliver';
    delivery.ciRepairs = 0;
  }
  job.event('ci_failed', { head: task.head, repair: ++delivery.ciRepairs, reason: failed.join(', ') });
  const text = "The pull request's checks failed. Make them pass. What they printed:";
  Object.assign(state, { repairs: 0, messages: [{ heading: 'CI failed', text, file, whole: true }] });
  return 'develop';
};

const leftQueue: Taking<'left_queue'> = async ({ job, delivery, moot }) => {
  const reason = `${job.task.pr?.url} left the merge queue without being merged; its page says why. Resume to queue it again.`;
  if (await askWhileOpen(job, { type: 'policy_escalation', reason }, moot)) delivery.queued = undefined;
  return 'deliver';
};

const merge: Taking<'merge'> = async (situation, { unchecked, objectors }) => {
  const { job, delivery, moot } = situation;
  const { task } = job;
  const head = task.head as string;
  if (delivery.consent !== head) {
    const expected =
      unchecked &&
      (delivery.hadChecks || (await remotely(job, attached('look for CI').usuallyHasChecks(task, delivery), moot)));
    if (expected === undefined) return 'deliver';
    const doubts = [
      ...(expected ? ['No check ran on it, though this repository has CI.'] : []),
      ...(delivery.retargeted === head ? [`Its base was changed to ${task.base} after this commit was pushed.`] : []),
      ...objectors.map((name) => `The request for changes by ${name} still stands.`),
    ];
    if (!task.auto_merge || doubts.length > 0) {
      const ready = `${task.pr?.url} is approved at ${head.slice(0, 10)}${unchecked ? '' : ', and its checks passed'}.`;
      const answer = await askWhileOpen(job, { type: 'final_review', reason: [ready, ...doubts].join(' ') }, moot);
      if (answer?.choice === 'repair')
        return repairRound(job, { heading: 'Repair before the merge', text: answer.note });
      if (answer) delivery.consent = head;
      // The pull request is read afresh before anything is merged.
      return 'deliver';
    }
  }

  job.publish();
  // Not to be interrupted: a task must not close while its merge goes through.
  const result = await attached('merge').mergePullRequest(task, delivery, delivery.consent !== head);
  const outcome = await unlessFault(job, result, moot);
  if (outcome === 'merged' || outcome === 'closed') return endAs(job, outcome);
  if (outcome === 'behind') return mergeBase(situation);
  if (outcome === 'queued') delivery.queued = head;
  // GitHub knows of a push, a base or a review that the poll has yet to show.
  else if (outcome) return wait(situation, { do: 'wait', on: 'GitHub to show its latest state' });
  return 'deliver';
};

const STEPS: { [Name in Step['do']]: Taking<Name> } = {
  follow_base: followBase,
  take_commits: takeCommits,
  answer_reviews: answerReviews,
  merge_base: mergeBase,
  wait,
  fix_checks: fixChecks,
  left_queue: leftQueue,
  merge,
};

export function takeStep(situation: Situation, step: Step): Promise<Stage> {
  if (step.do !== 'wait') situation.delivery.pendingSince = undefined;
  return (STEPS[step.do] as Taking<Step['do']>)(situation, step);
}
