import type { OpenDelivery } from '../../domain/remote/delivery';
import {
  type Delivery,
  isOpen,
  isStepObsolete,
  newOpenPull,
  nextStep,
  recordChecks,
} from '../../domain/remote/delivery';
import { pullRequestTarget } from '../../domain/remote/readings';
import { setFields } from '../../domain/set-fields';
import type { Stage } from '../../domain/task/state';
import { clip } from '../../domain/text';
import { longActivity } from '../common/activities';
import type { PollerWatch } from '../common/poller-watch';
import { waitOutBackoff } from './admission';
import { Interruption, type TaskContext } from './context';
import { afterMove, afterRetarget, type DeliveryContext, endAs, takeStep } from './deliver-steps';
import { askUntilObsolete, awaitRemoteCall, waitForPollerRecovery, watchRemote } from './remote';
import { releaseEverything } from './resources';
import { updateTracker } from './tracker';
import { makeWorktree } from './workspace';

const KEPT_SUMMARIES = 10;

/** Runs a stage while watching the task's open pull request. If anyone merges or closes it, the task ends at once. */
export async function withPullRequest(context: TaskContext, stage: () => Promise<Stage>): Promise<Stage> {
  const { delivery } = context.state;
  if (!isOpen(delivery)) return stage();
  const endedOnGitHub = new Interruption('close', 'GitHub');
  let ended: 'merged' | 'closed' | undefined;
  const source = { service: 'github', repository: delivery.to.repository } as const;
  context.pullRequest = watchRemote(context, source, pullRequestTarget(delivery.pull.number), ({ reading }) => {
    if (reading?.kind !== 'pr' || reading.state === 'open') return;
    ended = reading.state;
    if (context.interruption?.kind !== 'close') context.interruption = endedOnGitHub;
  });
  const next = await stage();
  context.pullRequest.stop();
  context.pullRequest = undefined;
  if (context.interruption === endedOnGitHub) context.interruption = undefined;
  return ended && next !== 'done' ? endAs(context, ended) : next;
}

/** One step on the way from an approved commit to a merged pull request. */
export async function deliver(context: TaskContext): Promise<Stage> {
  const { state, task } = context;
  const delivery = state.delivery as Delivery;
  await releaseEverything(context);
  if (await waitOutBackoff(context)) return 'deliver';
  state.pendingResume = undefined;
  if (!isOpen(delivery) || delivery.pull.publishedHead !== task.head || !context.pullRequest)
    return publish(context, delivery);

  await updateTracker(context, 'in_review');
  return respond(context, delivery, context.pullRequest);
}

async function publish(context: TaskContext, delivery: Delivery): Promise<Stage> {
  const { task } = context;
  const head = task.head as string;
  const text = clip(task.summary, 4000);
  if (delivery.accounts.at(-1)?.text !== text) delivery.accounts.push({ head, text });
  // Keep the first summary: it describes the change as a whole.
  delivery.accounts.splice(1, delivery.accounts.length - KEPT_SUMMARIES);
  context.publish();
  await makeWorktree(context);
  const result = await awaitRemoteCall(
    context,
    longActivity('push, and show the pull request').publishBranch(task, delivery),
  );
  if (!result) return 'deliver';
  if ('retarget' in result) return afterRetarget(context, delivery, result.retarget);
  delivery.foreignHead = result.foreignHead ?? delivery.foreignHead;
  if ('moved' in result) {
    delivery.pushed = result.moved.contains ?? delivery.pushed;
    return afterMove(context, result.moved, 'what others pushed');
  }

  const { number, url, state: pullState } = result.pull;
  const opened = task.pr?.number !== number;
  task.pr = { number, url };
  if (pullState !== 'OPEN') return endAs(context, pullState === 'MERGED' ? 'merged' : 'closed');
  const pull = isOpen(delivery) ? delivery.pull : newOpenPull(number);
  if (delivery.pushed !== head || opened) {
    context.event({ type: opened ? 'pr_opened' : 'pr_updated', pr: number, head });
    pull.pendingSince = null;
  }
  setFields(delivery, { pushed: head, pull: { ...pull, number, publishedHead: head } });
  return 'deliver';
}

/** Does what the pull request's present state asks for. */
async function respond(context: TaskContext, delivery: OpenDelivery, watch: PollerWatch): Promise<Stage> {
  const { task } = context;
  await context.until(() => watch.latest !== undefined);
  const polled = watch.latest;
  if (polled?.stale) {
    await waitForPollerRecovery(context, watch, polled);
    return 'deliver';
  }
  if (polled?.reading?.kind !== 'pr') {
    const reason = `GitHub no longer has ${task.pr?.url}. Resume to open a new pull request.`;
    await askUntilObsolete(
      context,
      { type: 'policy_escalation', cause: 'pull_request', reason },
      () => watch.latest?.reading?.kind === 'pr',
    );
    delivery.pull.publishedHead = null;
    return 'deliver';
  }

  recordChecks(delivery.pull, polled.reading);
  const step = nextStep(polled.reading, delivery, task);
  const isObsolete: DeliveryContext['isObsolete'] = () => {
    const reading = watch.latest?.reading;
    if (watch.latest === polled) return false;
    // A question to a person stays open through an outage; a wait shows the outage.
    if (watch.latest?.stale) return task.action === null;
    return reading?.kind !== 'pr' || isStepObsolete(step, reading, delivery, task);
  };
  return takeStep({ context, delivery, isObsolete }, step);
}
