import type { PullState } from '../../domain/remote/delivery';
import { newDelivery } from '../../domain/remote/delivery';
import { describeFault } from '../../domain/remote/fault';
import type { IssueProgress } from '../../domain/remote/issue';
import { clip } from '../../domain/text';
import { failureOf, longActivity } from '../common/activities';
import { waitUntil } from '../common/signals';
import type { TaskContext } from './context';
import { backoffEnd } from './remote';
import { releaseEverything } from './resources';
import { updateTracker } from './tracker';

type FinalStage = 'done' | 'closed';

/** Closes an abandoned task's pull request. If somebody has already merged it, the task is done instead. */
async function closePullRequest(context: TaskContext): Promise<FinalStage> {
  const { state, task } = context;
  if (!state.delivery?.accounts.length) return 'closed';
  const result = await longActivity('close the pull request')
    .withdrawPullRequest(task, state.delivery)
    .catch((error) => ({ fault: { kind: 'outage', message: failureOf(error).message } as const }));
  if ('fault' in result) context.event({ type: 'pr_left_open', reason: clip(describeFault(result.fault), 300) });
  const pull = 'value' in result ? result.value : null;
  if (pull) task.pr = { number: pull.number, url: pull.url };
  return pull?.state === 'MERGED' ? 'done' : 'closed';
}

/** Retries here, since no later step will, unless an operator is waiting for the task to end. */
async function reportFinalProgress(context: TaskContext, progress: IssueProgress): Promise<void> {
  const { state } = context;
  for (let attempt = 1; ; attempt++) {
    const fault = await updateTracker(context, progress, true);
    if (!fault || context.interruption || attempt > state.limits.retries) return;
    await releaseEverything(context);
    await waitUntil(() => context.interruption !== undefined, backoffEnd(state, fault, attempt), 'back-off');
  }
}

/** Updates the pull request and the issue for the task's final stage, and resets the delivery for a `reopen`. */
export async function endDelivery(context: TaskContext, wanted: FinalStage): Promise<FinalStage> {
  const { state, task } = context;
  const { delivery } = state;
  const ending = wanted === 'closed' ? await closePullRequest(context) : wanted;
  // A task that only gave an answer has published nothing.
  const isMerged = ending === 'done' && Boolean(delivery?.accounts.length);
  if (ending === 'done') await reportFinalProgress(context, isMerged || task.landed ? 'merged' : 'in_review');
  else if (state.reportedProgress) await reportFinalProgress(context, 'abandoned');
  if (!delivery) return ending;
  const merged = isMerged || delivery.pull.state === 'merged';
  const pull: PullState = { state: merged ? 'merged' : 'none' };
  const { pushed, foreignHead } = delivery;
  state.delivery = { ...newDelivery(delivery.to, task.pr?.number), pushed, foreignHead, pull };
  return ending;
}
