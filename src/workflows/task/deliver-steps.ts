// What a task does about each state of its pull request. The choice is made in src/domain/remote/delivery.ts.

import type { MovedBranch, OpenDelivery, Retarget } from '../../domain/remote/delivery';
import {
  conflictMessage,
  type Delivery,
  type DeliveryStep,
  hasConsent,
  hasHadChecks,
  isOpen,
} from '../../domain/remote/delivery';
import { setFields } from '../../domain/set-fields';
import type { PromptSection, Stage } from '../../domain/task/state';
import { keepLatest } from '../../domain/task/timeline';
import { formatDuration } from '../../domain/time';
import { longActivity } from '../common/activities';
import type { TaskContext } from './context';
import { askUntilObsolete, awaitRemoteCall, backOff, unlessFault } from './remote';
import { nextRound } from './stages';
import { makeWorktree } from './workspace';

export interface DeliveryContext {
  context: TaskContext;
  delivery: OpenDelivery;
  /** Whether the pull request has changed and now needs another step. An open question is then withdrawn. */
  isObsolete(): boolean;
}

type StepHandler<Name extends DeliveryStep['do']> = (
  deliveryContext: DeliveryContext,
  step: Extract<DeliveryStep, { do: Name }>,
) => Promise<Stage>;

/** Starts a round that the reviewing agent did not ask for, so it does not count against `max_rounds`. */
export function repairRound(context: TaskContext, message: PromptSection): Stage {
  context.task.max_rounds++;
  context.state.convergeFrom = context.task.round + 1;
  return nextRound(context, message);
}

/** A branch that has moved is checked and reviewed again, by way of the developer if it has conflicts. */
export function afterMove(context: TaskContext, { head, base, conflicts }: MovedBranch, what: string): Stage {
  setFields(context.task, { head, base_commit: base });
  context.mayHaveEdits = true;
  context.event({ type: conflicts.length > 0 ? 'conflict' : 'caught_up', head, reason: `merging ${what}` });
  if (conflicts.length === 0) return 'check';
  return repairRound(context, conflictMessage(what, conflicts));
}

/** Against another base, the pull request may hold commits that no review has seen. */
export function afterRetarget(context: TaskContext, delivery: Delivery, retarget: Retarget): Stage {
  const sameWork = retarget.base_commit === context.task.base_commit;
  context.event({ type: 'base_changed', from: context.task.base, to: retarget.base });
  setFields(context.task, retarget);
  delivery.retargetedHead = delivery.pushed;
  if (isOpen(delivery)) delivery.pull.merge = { state: 'undecided' };
  return sameWork ? 'deliver' : 'review';
}

export function endAs(context: TaskContext, state: 'merged' | 'closed'): Stage {
  const type = `pr_${state}` as const;
  if (context.task.events.at(-1)?.type !== type) context.event({ type, pr: context.task.pr?.number });
  return state === 'merged' ? 'done' : 'closed';
}

const followBase: StepHandler<'follow_base'> = async ({ delivery }) => {
  delivery.pull.publishedHead = null;
  return 'deliver';
};

const takeCommits: StepHandler<'take_commits'> = async ({ delivery }, { head }) => {
  setFields(delivery.pull, { publishedHead: null, laggingHead: head });
  return 'deliver';
};

const answerReviews: StepHandler<'answer_reviews'> = async ({ context, delivery, isObsolete }, { reviews }) => {
  const ids = reviews.map(({ id }) => id);
  const file = await awaitRemoteCall(
    context,
    longActivity("read people's reviews").saveReviews(context.task, delivery, ids),
    isObsolete,
  );
  if (!file) return 'deliver';
  for (const id of ids) keepLatest(delivery.answered, id);
  const { merge } = delivery.pull;
  delivery.pull.merge = merge.state === 'queued' ? { ...merge, consented: false } : { state: 'undecided' };
  context.event({ type: 'changes_requested', by: [...new Set(reviews.map(({ author }) => author))].join(', ') });
  const text = 'These are their comments on the pull request. Address each, or say why not.';
  return repairRound(context, { heading: 'A maintainer asks for changes', text, file, whole: true });
};

async function mergeBase({ context, delivery, isObsolete }: DeliveryContext): Promise<Stage> {
  const { task } = context;
  const mayRepair = delivery.conflictRepairs === 0;
  await makeWorktree(context);
  const moved = await awaitRemoteCall(
    context,
    longActivity(`merge ${task.base} in`).mergeBase(task, delivery, mayRepair),
    isObsolete,
  );
  if (moved === null)
    backOff(context, { kind: 'outage', message: `GitHub does not yet see ${task.base} in the branch` });
  if (!moved) return 'deliver';
  if (moved.conflicts.length > 0) delivery.conflictRepairs++;
  if (moved.conflicts.length === 0 || mayRepair) return afterMove(context, moved, task.base);
  const reason = `${task.pr?.url} conflicts with ${task.base} again after a repair, in ${moved.conflicts.join(', ')}. Resolve it on the branch, or resume for another repair round.`;
  if (await askUntilObsolete(context, { type: 'policy_escalation', cause: 'conflict', reason }, isObsolete))
    delivery.conflictRepairs = 0;
  return 'deliver';
}

const wait: StepHandler<'wait'> = async ({ context, delivery, isObsolete }, { on }) => {
  const limit = context.state.limits.ci_pending;
  delivery.pull.pendingSince ??= Date.now();
  const detail = `${context.task.pr?.url} waits for ${on}`;
  if (await context.wait({ reason: 'ci', until: null, detail }, isObsolete, delivery.pull.pendingSince + limit))
    return 'deliver';
  const reason = `${detail}, and has for ${formatDuration(limit)}. See to that on GitHub, or resume to wait as long again.`;
  await askUntilObsolete(context, { type: 'policy_escalation', cause: 'pull_request', reason }, isObsolete);
  setFields(delivery.pull, { pendingSince: null, laggingHead: null });
  return 'deliver';
};

const fixChecks: StepHandler<'fix_checks'> = async ({ context, delivery, isObsolete }, { failed }) => {
  const { state, task } = context;
  const file = await awaitRemoteCall(
    context,
    longActivity('read the failing logs').saveFailures(task, delivery),
    isObsolete,
  );
  if (file === null) return wait({ context, delivery, isObsolete }, { do: 'wait', on: 'its checks' });
  if (!file) return 'deliver';
  if (delivery.ciRepairs >= state.limits.ci_repairs) {
    const reason = `CI fails on ${task.pr?.url} (${failed.join(', ')}) after ${delivery.ciRepairs} repairs.`;
    if (!(await askUntilObsolete(context, { type: 'attempts_exhausted', reason, log: file }, isObsolete)))
      return 'deliver';
    delivery.ciRepairs = 0;
  }
  context.event({ type: 'ci_failed', head: task.head, repair: ++delivery.ciRepairs, reason: failed.join(', ') });
  const text = "The pull request's checks failed. Make them pass. What they printed:";
  setFields(state, { repairs: 0, messages: [{ heading: 'CI failed', text, file, whole: true }] });
  return 'develop';
};

const leftQueue: StepHandler<'left_queue'> = async ({ context, delivery, isObsolete }) => {
  const reason = `${context.task.pr?.url} left the merge queue without being merged; its page says why. Resume to queue it again.`;
  const head = context.task.head as string;
  if (await askUntilObsolete(context, { type: 'policy_escalation', cause: 'pull_request', reason }, isObsolete))
    delivery.pull.merge = hasConsent(delivery.pull, head) ? { state: 'consented', head } : { state: 'undecided' };
  return 'deliver';
};

const merge: StepHandler<'merge'> = async (deliveryContext, { unchecked, objectors, commenters }) => {
  const { context, delivery, isObsolete } = deliveryContext;
  const { task } = context;
  const head = task.head as string;
  const consented = hasConsent(delivery.pull, head);
  if (!consented) {
    const checksExpected =
      unchecked &&
      (hasHadChecks(delivery.pull) ||
        (await awaitRemoteCall(context, longActivity('look for CI').usuallyHasChecks(task, delivery), isObsolete)));
    if (checksExpected === undefined) return 'deliver';
    const warnings = [
      ...(checksExpected ? ['No check ran on it, though this repository has CI.'] : []),
      ...(delivery.retargetedHead === head
        ? [`Its base was changed to ${task.base} after this commit was pushed.`]
        : []),
      ...objectors.map((name) => `The request for changes by ${name} still stands.`),
      ...commenters.map((name) => `${name} has a review or an unresolved thread on it.`),
    ];
    if (!task.auto_merge || warnings.length > 0) {
      const ready = `${task.pr?.url} is approved at ${head.slice(0, 10)}${unchecked ? '' : ', and its checks passed'}.`;
      const answer = await askUntilObsolete(
        context,
        { type: 'final_review', reason: [ready, ...warnings].join(' ') },
        isObsolete,
      );
      if (answer?.choice === 'repair')
        return repairRound(context, { heading: 'Repair before the merge', text: answer.note });
      if (answer) delivery.pull.merge = { state: 'consented', head };
      // The pull request is read afresh before anything is merged.
      return 'deliver';
    }
  }

  context.publish();
  // Not to be interrupted: a task must not close while its merge goes through.
  const result = await longActivity('merge').mergePullRequest(task, delivery, !consented);
  const outcome = await unlessFault(context, result, isObsolete);
  if (outcome === 'merged' || outcome === 'closed') return endAs(context, outcome);
  if (outcome === 'behind') return mergeBase(deliveryContext);
  if (outcome === 'queued') delivery.pull.merge = { state: 'queued', head, consented };
  // GitHub knows of a push, a base or a review that the poll has yet to show.
  else if (outcome) return wait(deliveryContext, { do: 'wait', on: 'GitHub to show its latest state' });
  return 'deliver';
};

const STEPS: { [Name in DeliveryStep['do']]: StepHandler<Name> } = {
  follow_base: followBase,
  take_commits: takeCommits,
  answer_reviews: answerReviews,
  merge_base: mergeBase,
  wait,
  fix_checks: fixChecks,
  left_queue: leftQueue,
  merge,
};

export function takeStep(deliveryContext: DeliveryContext, step: DeliveryStep): Promise<Stage> {
  if (step.do !== 'wait') deliveryContext.delivery.pull.pendingSince = null;
  return (STEPS[step.do] as StepHandler<DeliveryStep['do']>)(deliveryContext, step);
}
