import { setTimeout as sleep } from 'node:timers/promises';
import { isGrpcServiceError, WorkflowNotFoundError, WorkflowUpdateFailedError } from '@temporalio/client';
import { log } from '../../system/log';

/** The gRPC status anywhere in an error's chain of causes. */
export function grpcStatus(error: unknown): number | undefined {
  if (isGrpcServiceError(error)) return error.code;
  return error instanceof Error && error.cause ? grpcStatus(error.cause) : undefined;
}

const [NOT_FOUND, NOT_READY] = [5, 9];
// Cancelled, unknown, deadline exceeded, resource exhausted, aborted, internal, unavailable.
const PASSING = new Set([1, 2, 4, 8, 10, 13, 14]);

export const isNotFound = (error: unknown): boolean =>
  error instanceof WorkflowNotFoundError || grpcStatus(error) === NOT_FOUND;

/** Permission denied, or unauthenticated. */
export const isDenied = (error: unknown): boolean => [7, 16].includes(grpcStatus(error) ?? -1);

const rootOf = (error: unknown): string =>
  error instanceof Error && error.cause ? rootOf(error.cause) : String(error);

// A workflow must first get through a task that several crashes cut short, or must continue as new to take more updates.
const NOT_READY_YET = /Workflow Task (in failed state|is not scheduled|failure)|total number of distinct updates/i;
// The server's own verdicts on an update: a worker passed it over, or its run ended first.
const UNFINISHED_UPDATE = /wasn't processed by worker|completed before/i;

/** Whether trying again may help: the server is away or busy, a workflow is not ready, or an update was not finished. */
export const isTransient = (error: unknown): boolean =>
  PASSING.has(grpcStatus(error) ?? -1) ||
  (grpcStatus(error) === NOT_READY && NOT_READY_YET.test(rootOf(error))) ||
  (error instanceof WorkflowUpdateFailedError && UNFINISHED_UPDATE.test(error.cause?.message ?? ''));

/** Background work that must get through: repeats `attempt` until it does, its workflow is gone, or `stop`. */
export async function retryUntilDone(what: string, stop: AbortSignal, attempt: () => Promise<unknown>): Promise<void> {
  for (let pause = 100; !stop.aborted; pause = Math.min(pause * 2, 5000)) {
    try {
      await attempt();
      return;
    } catch (error) {
      if (isNotFound(error) || stop.aborted) return;
      log(`could not ${what}; trying again`, error);
      await sleep(pause, undefined, { ref: false });
    }
  }
}
