// What every attempt at an activity goes through.
import { setTimeout as sleep } from 'node:timers/promises';
import { activityInfo, cancellationSignal, heartbeat } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { LaybyError, messageOf, toFailure } from '../domain/errors';
import { KEEPS_FAILING } from '../domain/requests';
import { MINUTE, SECOND } from '../domain/time';
import { diskIsFull } from '../system/files';
import { inHome } from '../system/paths';

const MOST_FAILURES = 5;

/** Temporal's own count of attempts includes those that a crash or a laptop's sleep cut short. */
const failures = new Map<string, number>();

/** A failure on a full disk says nothing of the work. It is kept back until there is room, and then tried again. */
async function outlastFullDisk(error: unknown): Promise<Error> {
  for (const end = Date.now() + 10 * MINUTE; diskIsFull(inHome()) && Date.now() < end; ) await sleep(500);
  return new Error(`The disk of ${inHome()} was full: ${messageOf(error)}`);
}

/** Runs one attempt, with heartbeats. What it throws tells Temporal whether another could help; see `failureOf`. */
export async function runAttempt<T>(work: () => Promise<T>): Promise<T> {
  const { workflowExecution, activityId } = activityInfo();
  const key = `${workflowExecution?.runId} ${activityId}`;
  const failed = failures.get(key) ?? 0;
  failures.delete(key);
  const beating = setInterval(heartbeat, SECOND);
  try {
    return await work();
  } catch (error) {
    if (diskIsFull(inHome())) throw await outlastFullDisk(error);
    if (error instanceof LaybyError && error.kind !== 'unreachable')
      throw ApplicationFailure.nonRetryable(error.message, 'LaybyError', toFailure(error));
    if (error instanceof LaybyError || cancellationSignal().aborted) throw error;
    if (failed + 1 >= MOST_FAILURES) throw ApplicationFailure.retryable(messageOf(error), KEEPS_FAILING);
    failures.set(key, failed + 1);
    throw error;
  } finally {
    clearInterval(beating);
  }
}
