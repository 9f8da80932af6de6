// The wrapper around every activity attempt: heartbeats, and which failures are retried.
import { setTimeout as sleep } from 'node:timers/promises';
import { activityInfo, cancellationSignal, heartbeat } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { LaybyError, messageOf, toFailure } from '../domain/errors';
import { REPEATED_FAILURE } from '../domain/requests';
import { heartbeatIntervalFor, QUICK_HEARTBEAT_MS } from '../domain/step-heartbeats';
import { MINUTE, SECOND } from '../domain/time';
import { diskIsFull } from '../system/files';
import { inHome } from '../system/paths';

const MAX_FAILURES = 5;

/** Temporal's own count of attempts includes those that a crash or a laptop's sleep cut short. */
const failures = new Map<string, number>();

/** A failure on a full disk is not the work's fault: wait for free space, then give a retryable error. */
async function waitForDiskSpace(error: unknown): Promise<Error> {
  for (const end = Date.now() + 10 * MINUTE; diskIsFull(inHome()) && Date.now() < end; ) await sleep(500);
  return new Error(`The disk of ${inHome()} was full: ${messageOf(error)}`);
}

/** Runs one attempt, with heartbeats. The error thrown tells Temporal whether to retry; see `failureOf`. */
export async function runAttempt<T>(work: () => Promise<T>): Promise<T> {
  const { workflowExecution, activityId, heartbeatTimeoutMs = 0 } = activityInfo();
  const key = `${workflowExecution?.runId} ${activityId}`;
  const failureCount = failures.get(key) ?? 0;
  failures.delete(key);
  const intervalMs = heartbeatIntervalFor(heartbeatTimeoutMs);
  // The worker itself spaces quick heartbeats out; asking more often keeps them punctual on a busy machine.
  const heartbeatTimer = setInterval(heartbeat, intervalMs > QUICK_HEARTBEAT_MS ? intervalMs : SECOND);
  try {
    return await work();
  } catch (error) {
    if (diskIsFull(inHome())) throw await waitForDiskSpace(error);
    if (error instanceof LaybyError && error.kind !== 'unreachable')
      throw ApplicationFailure.nonRetryable(error.message, 'LaybyError', toFailure(error));
    if (error instanceof LaybyError || cancellationSignal().aborted) throw error;
    if (failureCount + 1 >= MAX_FAILURES) throw ApplicationFailure.retryable(messageOf(error), REPEATED_FAILURE);
    failures.set(key, failureCount + 1);
    throw error;
  } finally {
    clearInterval(heartbeatTimer);
  }
}
