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
const TRANSIENT_CODES = new Set([1, 2, 4, 8, 10, 13, 14]);

export const isNotFound = (error: unknown): boolean =>
  error instanceof WorkflowNotFoundError || grpcStatus(error) === NOT_FOUND;

/** Permission denied, or unauthenticated. */
export const isDenied = (error: unknown): boolean => [7, 16].includes(grpcStatus(error) ?? -1);

const rootCauseOf = (error: unknown): string =>
  error instanceof Error && error.cause ? rootCauseOf(error.cause) : String(error);

// The workflow must first complete a task that crashes interrupted, or continue as new to accept more updates.
const NOT_READY_YET = /Workflow Task (in failed state|is not scheduled|failure)|total number of distinct updates/i;
// Update failures raised by the server: a worker skipped the update, or the run ended first.
const UNFINISHED_UPDATE = /wasn't processed by worker|completed before/i;

/** Whether a retry may help: the server is down or busy, a workflow is not ready, or an update did not finish. */
export const isTransient = (error: unknown): boolean =>
  TRANSIENT_CODES.has(grpcStatus(error) ?? -1) ||
  (grpcStatus(error) === NOT_READY && NOT_READY_YET.test(rootCauseOf(error))) ||
  (error instanceof WorkflowUpdateFailedError && UNFINISHED_UPDATE.test(error.cause?.message ?? ''));

/** Retries `attempt` until it succeeds, its workflow is gone, or `stop` aborts. */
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
