// A host of a fleet, and how its state changes when its heartbeats stop.

import type { RequestVerdict } from '../requests';
import { setFields } from '../set-fields';
import { iso } from '../time';

export const HEARTBEAT_SIGNAL = 'beat';
/** In place of a host's name: whichever has room first. */
export const ANY_HOST = 'any';

/** The reason with which a new home terminates the workflows that were left under its name. */
export const HOST_FORGOTTEN = 'its host was forgotten';

export const hostQueue = (host: string): string => `host/${host}`;

/** What a daemon reports about itself in each heartbeat. */
export interface HostInfo {
  name: string;
  /** The home that owns the name: its random id and its folder. */
  home: { id: string; path: string };
  /** Counts the daemon's starts, so that the later of two is known without a clock. */
  epoch: number;
  version: string;
  address: string | null;
  /** Equal for hosts that share a loopback interface. */
  machine: string;
  pools: Record<string, { capacity: number; scope: 'host' | 'fleet' }>;
  limits: { ageing: number; silent_after: number; sustained_after: number; lock_expiry: number };
}

export interface Heartbeat {
  facts: HostInfo;
  /** The daemon is shutting down, so the host counts as silent at once. */
  last?: boolean;
}

/** A host's record. */
export interface Host extends HostInfo {
  state: 'live' | 'silent' | 'forgotten';
  draining: boolean;
  /** The time of its last heartbeat, while it is not live. */
  stale_since: string | null;
  sustained: boolean;
  locks_expire_at: string | null;
  locks_expired: boolean;
}

export interface HostLiveness {
  host: Host;
  heardAt: number;
  /** When the silence was noticed. Later deadlines count from here, so that a cluster outage triggers none. */
  silentAt: number;
}

export interface HostRequests {
  drain: { draining: boolean };
  forget: object;
}

const LIVE = {
  state: 'live',
  stale_since: null,
  sustained: false,
  locks_expire_at: null,
  locks_expired: false,
} as const;

export const newHost = (facts: HostInfo): Host => ({ ...facts, ...LIVE, draining: false });

/** Whether another daemon has taken the name since the one with these facts did. */
export const nameWasTaken = (host: Host, facts: HostInfo): boolean =>
  host.home.id !== facts.home.id || host.epoch > facts.epoch;

export function recordHeartbeat(liveness: HostLiveness, { facts, last }: Heartbeat, now: number): void {
  if (nameWasTaken(liveness.host, facts) || liveness.host.state === 'forgotten') return;
  setFields(liveness.host, { ...facts, ...LIVE });
  liveness.heardAt = now;
  if (last) markSilent(liveness, now);
}

function markSilent(liveness: HostLiveness, now: number): void {
  const { host } = liveness;
  liveness.silentAt = now;
  host.state = 'silent';
  host.stale_since = iso(liveness.heardAt);
  host.locks_expire_at = iso(now + host.limits.lock_expiry);
}

/** Updates the host's state for `now`, and returns the time of its next change. */
export function advanceLiveness(liveness: HostLiveness, now: number): number | undefined {
  const { host } = liveness;
  const { silent_after, sustained_after, lock_expiry } = host.limits;
  if (host.state === 'live') {
    if (now < liveness.heardAt + silent_after) return liveness.heardAt + silent_after;
    markSilent(liveness, now);
  }
  const [sustainedAt, expiryAt] = [liveness.silentAt + sustained_after, liveness.silentAt + lock_expiry];
  host.sustained = now >= sustainedAt;
  host.locks_expired = now >= expiryAt;
  return [sustainedAt, expiryAt].sort((a, b) => a - b).find((time) => time > now);
}

const MAX_GRACE_MS = 10_000;

/**
 * When a host must end its commands if no later heartbeat arrives. The cluster cannot receive this one before it
 * was sent, so counting from `sentAt` on the host's own clock is early enough.
 */
export function cutoffAfter({ facts: { limits }, last }: Heartbeat, sentAt: number): { endAt: number; killAt: number } {
  const lockLifetimeMs = (last ? 0 : limits.silent_after) + limits.lock_expiry;
  const graceMs = Math.min(MAX_GRACE_MS, lockLifetimeMs / 4);
  return { endAt: sentAt + lockLifetimeMs - graceMs, killAt: sentAt + lockLifetimeMs - graceMs / 2 };
}

/** A host as `host list` shows it. */
export interface HostReport extends Pick<Host, 'name' | 'draining' | 'address' | 'version'> {
  /** `draining` only while it is live. */
  state: Host['state'] | 'draining';
  self: boolean;
  stale_since?: string;
  locks_expire_at?: string;
  pools: { name: string; capacity: number; used: number; queue_length: number }[];
  open_tasks: number;
}

export interface HostState {
  host: Host;
  heardAt?: number;
  silentAt?: number;
  verdicts: RequestVerdict[];
}
