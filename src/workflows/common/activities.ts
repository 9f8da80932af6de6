import type { RetryPolicy } from '@temporalio/common';
import { ActivityFailure, ApplicationFailure, proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { Activities } from '../../activities';
import { type Failure, messageOf } from '../../domain/errors';
import { REPEATED_FAILURE } from '../../domain/requests';
import { heartbeatTimeoutFor, LONG_HEARTBEAT_GLOBAL, QUICK_HEARTBEAT_MS } from '../../domain/step-heartbeats';
import { replaysFirstRelease } from './first-release';

// No limit on attempts, since a crash and a laptop's sleep each use one up. The activity counts its own failures.
const RETRY_FOREVER = { initialInterval: '200ms', maximumInterval: '30s' } as const;
const RETRY_UNLESS_KEEPS_FAILING: RetryPolicy = {
  ...RETRY_FOREVER,
  maximumInterval: '2s',
  nonRetryableErrorTypes: [REPEATED_FAILURE],
};

/** Slower on a cluster, which may bill each heartbeat. A replay does not compare timeouts, so this may change. */
const longHeartbeatMs = (): number => Reflect.get(globalThis, LONG_HEARTBEAT_GLOBAL) ?? QUICK_HEARTBEAT_MS;

function regularProxy(summary: string, retry: RetryPolicy, heartbeatMs: number, taskQueue?: string): Activities {
  const heartbeatTimeout = heartbeatTimeoutFor(heartbeatMs);
  return proxyActivities<Activities>({ summary, taskQueue, retry, startToCloseTimeout: '30 days', heartbeatTimeout });
}

const shortProxy = (summary: string, retry: RetryPolicy): Activities =>
  replaysFirstRelease()
    ? proxyLocalActivities<Activities>({ summary, retry, startToCloseTimeout: '15m', localRetryThreshold: '2s' })
    : regularProxy(summary, retry, QUICK_HEARTBEAT_MS);

/** Short work. It gives up after a few failures, so that a person can be asked. */
export const shortActivity = (summary: string): Activities => shortProxy(summary, RETRY_UNLESS_KEEPS_FAILING);

/** Short work that needs only Temporal and is retried until it succeeds, such as releasing units. */
export const activityUntilDone = (summary: string): Activities => shortProxy(summary, RETRY_FOREVER);

/** Long work, which gives up like `shortActivity`. After a crash it runs again, and attaches to what it started. */
export const longActivity = (summary: string, taskQueue?: string): Activities =>
  regularProxy(summary, RETRY_UNLESS_KEEPS_FAILING, longHeartbeatMs(), taskQueue);

/** The `LaybyError` that an activity threw, or else an internal failure with the cause's message. */
export function failureOf(error: unknown): Failure {
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (cause instanceof ApplicationFailure && cause.type === 'LaybyError') return cause.details?.[0] as Failure;
  return { kind: 'internal', message: messageOf(cause) };
}
