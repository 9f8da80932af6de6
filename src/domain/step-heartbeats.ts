// How often a running step tells Temporal that it is alive, and how long Temporal waits before it starts the step again.
import { SECOND } from './time';

export const QUICK_HEARTBEAT_MS: number = 2 * SECOND;

/** The global through which a worker tells its workflows the interval for long steps. */
export const LONG_HEARTBEAT_GLOBAL = 'laybyLongHeartbeatMs';

/** One heartbeat may be missed. */
export const heartbeatTimeoutFor = (intervalMs: number): number => 2 * intervalMs + SECOND;

export const heartbeatIntervalFor = (timeoutMs: number): number => (timeoutMs - SECOND) / 2;
