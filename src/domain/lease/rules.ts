// How a lease handles its signals, when it expires, and which idle leases are preempted.

import type { Failure } from '../errors';
import { stackUpCommand } from '../next-commands';
import type { Line } from '../pool/line';
import { setFields } from '../set-fields';
import { formatDuration, iso } from '../time';
import {
  isEnding,
  isUsedBy,
  type Lease,
  type LeaseEnd,
  type LeaseRequests,
  type LeaseState,
  type LeaseStatus,
  type LeaseUser,
} from './lease';

const LEASE_ENDING = 'LEASE_ENDING';

const sameUser = (a: LeaseUser, b: LeaseUser): boolean =>
  a.kind === 'run' && b.kind === 'run' ? a.ticket === b.ticket : a.kind === b.kind;

export const hasUser = ({ users }: Lease, user: LeaseUser): boolean => users.some((other) => sameUser(other, user));

export const endedText = ({ id, stack, ended }: Lease): string =>
  `The lease ${id} on "${stack}" has ended: ${ended?.reason ?? 'its workflow was terminated'}.`;

export const refusalAfterEnd = (lease: Lease): Failure => ({
  kind: 'not_allowed',
  code: LEASE_ENDING,
  message: endedText(lease),
  recovery: stackUpCommand(lease),
});

export function enter(state: LeaseState, status: LeaseStatus, now: number): void {
  if (state.lease.state !== status) setFields(state.lease, { state: status, since: iso(now) });
  state.touchedAt = now;
}

/** Makes the lease active if it has users, and idle otherwise. */
export const enterActiveOrIdle = (state: LeaseState, now: number): void =>
  enter(state, state.lease.users.length > 0 ? 'active' : 'idle', now);

/** Requests teardown. The first cause is kept. */
export function end(state: LeaseState, why: LeaseEnd, now: number): void {
  const { lease } = state;
  if (!isEnding(lease) && lease.state !== 'active') lease.users = [];
  lease.ended ??= why;
  state.reapAsked = true;
  if (lease.state !== 'reaped') enter(state, 'reaping', now);
}

/** When the lease expires unless it is used or touched. Never, while a task or a running command uses it. */
export function expiryOf({ lease, limits, touchedAt }: LeaseState): number | undefined {
  const unattended = lease.state === 'active' && !isUsedBy(lease, 'run') && !isUsedBy(lease, 'task');
  return unattended || lease.state === 'idle' ? touchedAt + limits.idleTtl : undefined;
}

export function expire(state: LeaseState, now: number): void {
  if ((expiryOf(state) ?? Number.POSITIVE_INFINITY) > now) return;
  const how = state.lease.state === 'idle' ? 'stood idle' : 'was not used or touched';
  end(state, { cause: 'expired', reason: `it ${how} for ${formatDuration(state.limits.idleTtl)}` }, now);
}

export const PREEMPTED: LeaseEnd = { cause: 'preempted', reason: 'it was idle and gave way to a waiter' };

export function use(state: LeaseState, request: LeaseRequests['use'], now: number): Failure | undefined {
  const { lease } = state;
  const { user, digest, limits, purpose } = request;
  if (digest !== lease.digest && (lease.state === 'idle' || lease.state === 'queued'))
    end(state, { cause: 'redefined', reason: 'its definition changed' }, now);
  if (isEnding(lease)) return refusalAfterEnd(lease);

  setFields(state.limits, limits);
  if (purpose && (lease.users.length === 0 || !lease.purpose)) lease.purpose = purpose;
  // Commands take turns, so an earlier one has ended.
  lease.users = lease.users.filter(({ kind }) => kind !== 'reserved' && kind !== user.kind);
  lease.users.push(user);
  state.touchedAt = now;
  // For a stack that has been up, provisioning is only the health check.
  if (lease.state === 'idle') enter(state, 'provisioning', now);
  return undefined;
}

function removeUsers(state: LeaseState, shouldRemove: (user: LeaseUser) => boolean, now: number): void {
  const { lease } = state;
  lease.users = lease.users.filter((user) => !shouldRemove(user));
  if (lease.state === 'active') enterActiveOrIdle(state, now);
}

const isUp = ({ kind }: LeaseUser): boolean => kind === 'up' || kind === 'reserved';

export function release(state: LeaseState, request: LeaseRequests['release'], now: number): Failure | undefined {
  const { lease } = state;
  const { user, reap, reapMs } = request;
  if (isEnding(lease)) return hasUser(lease, user) ? refusalAfterEnd(lease) : undefined;
  // A task's release also removes the `stack up` user that its agent added.
  removeUsers(state, (other) => sameUser(other, user) || (user.kind === 'task' && isUp(other)), now);
  // A paused task gives up its place in line; a command's place is kept after the command ends.
  const unwanted = user.kind === 'task' && lease.state === 'queued';
  if (unwanted || (reap && !isUsedBy(lease, 'task') && !isUsedBy(lease, 'run')))
    cancel(state, { end: { cause: 'cancelled', reason: 'its user had finished with it' }, reapMs }, '', now);
  return undefined;
}

export function done(state: LeaseState, by: string, now: number): void {
  if (isEnding(state.lease)) return;
  removeUsers(state, isUp, now);
  if (state.lease.state === 'queued' && state.lease.users.length === 0) cancel(state, {}, by, now);
}

export function cancel(state: LeaseState, request: LeaseRequests['cancel'], by: string, now: number): void {
  state.limits.reap = Math.max(request.reapMs ?? 0, state.limits.reap);
  state.forced ||= request.force ?? false;
  end(state, request.end ?? { cause: 'cancelled', reason: `it was cancelled by ${by}` }, now);
}

/** The idle leases to end so that the waiters in `line` fit, longest idle first. */
export function leasesToPreempt(line: Line, leaseOf: (ticket: string) => Lease | undefined): Lease[] {
  const { capacity } = line.settings;
  const holders = [...line.holders.keys()].flatMap((ticket) => leaseOf(ticket) ?? []);
  const idle = holders
    .filter(({ state }) => state === 'idle')
    .sort((a, b) => Date.parse(a.since) - Date.parse(b.since));
  if (idle.length === 0) return [];
  const unitsOf = (list: { units: number }[]): number => list.reduce((sum, { units }) => sum + units, 0);
  const wanted = unitsOf(
    line.places.filter(({ standing, units }) => standing.state === 'waiting' && units <= capacity),
  );
  let free = capacity - line.used + unitsOf(holders.filter(({ state }) => state === 'reaping'));
  const preempted: Lease[] = [];
  for (const lease of idle) {
    if (wanted === 0 || free >= wanted) break;
    free += lease.units;
    preempted.push(lease);
  }
  return preempted;
}
