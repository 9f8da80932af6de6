import { newDelivery } from '../../domain/remote/delivery';
import { describeFault } from '../../domain/remote/fault';
import type { Progress } from '../../domain/remote/issue';
import { clip } from '../../domain/text';
import { attached, failureOf } from '../kit/activities';
import { waitUntil } from '../kit/signals';
import type { Job } from './job';
import { pauseFor } from './remote';
import { standStill } from './resources';
import { tellTracker } from './tracker';

type Ending = 'done' | 'closed';

/** Closes a given-up task's pull request. If somebody turns out to have merged it, the task is done after all. */
async function withdraw(job: Job): Promise<Ending> {
  const { state, task } = job;
  if (!state.delivery?.accounts.length) return 'closed';
  const result = await attached('close the pull request')
    .withdrawPullRequest(task, state.delivery)
    .catch((error) => ({ fault: { kind: 'outage', message: failureOf(error).message } as const }));
  if ('fault' in result) job.event('pr_left_open', { reason: clip(describeFault(result.fault), 300) });
  const pull = 'value' in result ? result.value : null;
  if (pull) task.pr = { number: pull.number, url: pull.url };
  return pull?.state === 'MERGED' ? 'done' : 'closed';
}

/** No later step would try again, so this does, unless an operator is waiting for the task to end. */
async function leaveWord(job: Job, progress: Progress): Promise<void> {
  const { state } = job;
  for (let strikes = 1; ; strikes++) {
    const fault = await tellTracker(job, progress, true);
    if (!fault || job.interruption || strikes > state.limits.retries) return;
    await standStill(job);
    await waitUntil(() => job.interruption !== undefined, pauseFor(state, fault, strikes), 'back-off');
  }
}

/** Leaves the pull request and the issue as the task's end calls for, and the delivery ready for a `reopen`. */
export async function endDelivery(job: Job, wanted: Ending): Promise<Ending> {
  const { state, task } = job;
  const { delivery } = state;
  const ending = wanted === 'closed' ? await withdraw(job) : wanted;
  if (ending === 'done') await leaveWord(job, delivery ? 'merged' : 'in_review');
  else if (state.told) await leaveWord(job, 'abandoned');
  const outdated = ending === 'done' || delivery?.outdated;
  if (delivery) state.delivery = { ...newDelivery(delivery.to, task.pr?.number), pushed: delivery.pushed, outdated };
  return ending;
}
