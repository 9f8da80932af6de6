// Lets a cancel end a task's steps at once. Temporal's own cancellation arrives only with the next heartbeat.

import { once } from 'node:events';
import { activityInfo } from '@temporalio/activity';
import { gitOwner, killGitCommands } from '../adapters/git/git';
import { LaybyError } from '../domain/errors';
import { formatDuration, MINUTE } from '../domain/time';
import { renewSshAgent } from '../home/environments';
import { taskEnvName } from '../home/task-files';

const runningSteps = new Map<AbortController, string>();
/** By task: when its latest stop was scheduled. An activity scheduled earlier can still start after it. */
const stoppedAt = new Map<string, number>();

const labelOf = (task: string): string => `layby-step-of-${task}`;
const stoppedError = (why = 'It was stopped.'): LaybyError => new LaybyError('not_allowed', why);

/** Runs an activity's work until it ends, `stopSteps` is called, or `limitMs` has passed. */
export async function stoppable<T>(
  task: string,
  work: (signal: AbortSignal) => Promise<T>,
  limitMs?: number,
): Promise<T> {
  if (activityInfo().scheduledTimestampMs < (stoppedAt.get(task) ?? 0)) throw stoppedError();
  const [controller, label] = [new AbortController(), labelOf(task)];
  const { signal } = controller;
  const onTimeout = (): void => {
    controller.abort(stoppedError(`It took more than ${formatDuration(limitMs ?? 0)}.`));
    void killGitCommands(label);
  };
  const timer = limitMs === undefined ? undefined : setTimeout(onTimeout, limitMs);
  runningSteps.set(controller, task);
  try {
    // The work may be waiting for its turn behind another task's git.
    const aborted = once(signal, 'abort').then(() => Promise.reject(signal.reason));
    const working = renewSshAgent(taskEnvName(task)).then(() => {
      signal.throwIfAborted();
      return gitOwner.run({ label, signal }, work, signal);
    });
    return await Promise.race([working, aborted]);
  } finally {
    clearTimeout(timer);
    runningSteps.delete(controller);
  }
}

/** Aborts the task's running steps, and ends every git process that they started. */
export function stopSteps(task: string): Promise<void> {
  const at = activityInfo().scheduledTimestampMs;
  stoppedAt.set(task, at);
  setTimeout(() => stoppedAt.get(task) === at && stoppedAt.delete(task), MINUTE).unref();
  for (const [controller, owner] of runningSteps) if (owner === task) controller.abort(stoppedError());
  return killGitCommands(labelOf(task));
}
