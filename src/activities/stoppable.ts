// Lets a cancel end a task's steps at once. Temporal's own cancellation arrives only with the next heartbeat.

import { once } from 'node:events';
import { activityInfo } from '@temporalio/activity';
import { endGitOf, gitOwner } from '../adapters/git/git';
import { LaybyError } from '../domain/errors';
import { formatDuration, MINUTE } from '../domain/time';

const underWay = new Map<AbortController, string>();
/** By task, when its latest stop was scheduled. A step from before that can still arrive after it. */
const stoppedAt = new Map<string, number>();

const labelOf = (task: string): string => `layby-step-of-${task}`;
const stopped = (why = 'It was stopped.'): LaybyError => new LaybyError('not_allowed', why);

/** Runs an activity's work until it ends, `stopSteps` is called, or `limitMs` has passed. */
export async function stoppable<T>(
  task: string,
  work: (signal: AbortSignal) => Promise<T>,
  limitMs?: number,
): Promise<T> {
  if (activityInfo().scheduledTimestampMs < (stoppedAt.get(task) ?? 0)) throw stopped();
  const [stopper, label] = [new AbortController(), labelOf(task)];
  const { signal } = stopper;
  const giveUp = (): void => {
    stopper.abort(stopped(`It took more than ${formatDuration(limitMs ?? 0)}.`));
    void endGitOf(label);
  };
  const limit = limitMs === undefined ? undefined : setTimeout(giveUp, limitMs);
  underWay.set(stopper, task);
  try {
    // The work may be waiting for its turn behind another task's git.
    const aborted = once(signal, 'abort').then(() => Promise.reject(signal.reason));
    return await Promise.race([gitOwner.run({ label, signal }, work, signal), aborted]);
  } finally {
    clearTimeout(limit);
    underWay.delete(stopper);
  }
}

/** Ends the task's steps that are under way, with every git that they have started. */
export function stopSteps(task: string): Promise<void> {
  const at = activityInfo().scheduledTimestampMs;
  stoppedAt.set(task, at);
  setTimeout(() => stoppedAt.get(task) === at && stoppedAt.delete(task), MINUTE).unref();
  for (const [stopper, owner] of underWay) if (owner === task) stopper.abort(stopped());
  return endGitOf(labelOf(task));
}
