// Finds the lease in a slot, or starts a new one. Used by commands and tasks alike.

import { providers } from '../../adapters/stacks/providers';
import type { StackDefinition } from '../../config/stack-definition';
import { hostQueue } from '../../domain/fleet/host';
import {
  DEFAULT_LIMITS,
  isEnding,
  type Lease,
  type LeaseLimits,
  type LeaseState,
  type LeaseUser,
} from '../../domain/lease/lease';
import { hasUser } from '../../domain/lease/rules';
import type { Env } from '../../domain/process';
import { workflowIdOf } from '../../domain/records';
import type { RequestSender } from '../../domain/requests';
import { iso } from '../../domain/time';
import { saveEnv } from '../../home/environments';
import { definitionFile, leaseLabel, readSlot, slotFile } from '../../home/lease-files';
import { readText, writeJson } from '../../system/files';
import { shortHash } from '../../system/hash';
import { inTurn } from '../../system/in-turn';
import { inHome } from '../../system/paths';
import type { Engine } from '../engine';
import { type IdRequest, recordCreatedBy, withUniqueId } from '../temporal/own-id';
import { startOnce } from '../temporal/start-once';
import type { View } from '../view/view';
import { freezeConfinement } from './confinement';
import { endIfDead } from './dead';
import { leasesToPreemptFor, openLeases, signalLease } from './leases';

export type StackSlot = Pick<Lease, 'stack' | 'slot' | 'owner' | 'worktree' | 'host'>;

export type Placement = Pick<Lease, 'origin' | 'host' | 'dir'>;

export interface LeaseRequest extends StackSlot, Pick<Lease, 'dir' | 'task' | 'purpose' | 'placement'> {
  /** In a fleet: prepares a host for a new lease. `host` and `dir` are the caller's, and identify the slot. */
  place?(id: string): Promise<Placement>;
  definition: StackDefinition;
  env: Env;
  /** Only the limits that the caller set. The others stay as they are, or get their defaults. */
  limits: Partial<LeaseLimits>;
  joining: NonNullable<LeaseState['joining']>;
}

const hash = (value: unknown, length: number): string => shortHash(JSON.stringify(value), length);

// The key includes the home, so that two homes never share a project.
export const slotKeyOf = ({ host, worktree, owner, stack, slot }: StackSlot): string =>
  hash([inHome(), host, worktree, owner, stack, slot], 12);

/** Throws if a file that the definition names is missing. */
export const definitionDigest = ({ definition, dir }: Pick<LeaseRequest, 'definition' | 'dir'>): string =>
  hash([definition, providers[definition.provider].files(definition, dir).map(readText)], 16);

/** The lease that has the slot, if any. */
export async function leaseInSlot({ view, loader }: Engine, key: string): Promise<Lease | undefined> {
  const id = leaseIdInSlot(view, key);
  if (id === undefined) return undefined;
  // Temporal's listing may still miss a workflow that was started just before a crash.
  if (!view.entry('lease', id)) await loader.read(workflowIdOf('lease', id));
  const entry = view.entry('lease', id);
  return entry?.open && entry.value.state !== 'reaped' ? entry.value : undefined;
}

/** The slot's earlier leases that were left on a silent host, and are still to be torn down. */
function abandonedLeaseIds(engine: Engine, key: string): string[] {
  const { lease } = readSlot(key);
  return openLeases(engine).flatMap(({ id, slot_key }) => (slot_key === key && id !== lease ? id : []));
}

async function startLease(
  engine: Engine,
  id: string,
  request: string,
  leaseRequest: LeaseRequest,
  user: LeaseUser,
): Promise<Lease> {
  const { definition, env, limits, joining: requested, place, ...facts } = leaseRequest;
  const placed = await place?.(id);
  const host = placed?.host ?? leaseRequest.host;
  // A pid is meaningless on another host.
  const joining = { ...requested, waiter: host === leaseRequest.host ? requested.waiter : undefined };
  const { provider, pool, units } = definition;
  const [slot_key, pool_id] = [slotKeyOf(leaseRequest), engine.pools.idOf(pool, host)];
  // The teardown of an abandoned lease removes all that has its project's name.
  const suffix = abandonedLeaseIds(engine, slot_key).length > 0 ? hash([slot_key, id], 12) : slot_key;
  // Supabase allows 40 characters, and Compose allows only this character set.
  const project = `layby-${leaseRequest.stack
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '')
    .slice(0, 20)}-${suffix}`;
  const lease: Lease = {
    id,
    request,
    ...facts,
    ...placed,
    provider,
    slot_key,
    pool,
    pool_id,
    units,
    project,
    ports: {},
    digest: definitionDigest(leaseRequest),
    state: 'queued',
    since: iso(),
    created_at: iso(),
    ready_at: null,
    expires_at: null,
    users: [user],
    adoptions: 0,
    ended: null,
    leftovers: [],
  };
  const taskQueue = hostQueue(host);
  const state: LeaseState = {
    lease,
    taskQueue,
    limits: { ...DEFAULT_LIMITS, ...limits },
    joining,
    touchedAt: Date.now(),
    granted: false,
    failedReaps: 0,
    reapAsked: false,
    forced: false,
    verdicts: [],
  };
  saveEnv(leaseLabel(id), env);
  writeJson(definitionFile(id), definition);
  const task = lease.task && engine.view.get('task', lease.task);
  if (task) freezeConfinement(lease, task);
  writeJson(slotFile(slot_key), { ...readSlot(slot_key), lease: id });
  const summary = `${leaseRequest.stack}, slot ${leaseRequest.slot}`;
  await startOnce(engine, 'lease', id, state, { record: lease, taskQueue, summary });
  return engine.view.get('lease', id) ?? lease;
}

export interface LeaseClaim {
  lease: Lease;
  /** `lease` is the slot's previous lease, which must be gone before the claim is retried. */
  inTheWay: boolean;
}

/** Makes `user` a user of the slot's lease, without waiting. One request makes at most one lease. */
export function claimLease(
  engine: Engine,
  leaseRequest: LeaseRequest,
  user: LeaseUser,
  sender: RequestSender,
): Promise<LeaseClaim> {
  const key = slotKeyOf(leaseRequest);
  return inTurn(`slot ${key}`, async () => {
    // A request whose lease was abandoned may make another.
    const request = [sender.request, ...abandonedLeaseIds(engine, key)].join(' ');
    const requested: IdRequest<'lease'> = { kind: 'lease', request, resembles: ({ slot_key }) => slot_key === key };
    const earlier = await leaseInSlot(engine, key);
    if (earlier) await endIfDead(engine, earlier.id);
    const current = earlier && (await leaseInSlot(engine, key));
    if (!current) {
      const lease = await withUniqueId(
        engine.view,
        requested,
        async (id, existing) => existing ?? startLease(engine, id, request, leaseRequest, user),
      );
      return { lease, inTheWay: false };
    }
    const isRepeat = current.id === recordCreatedBy(engine.view, requested)?.id;
    if (isRepeat && (isEnding(current) || hasUser(current, user))) return { lease: current, inTheWay: false };

    // Preempt first, or a slot that is reused constantly would keep its units for ever.
    if (leasesToPreemptFor(engine, current).some((other) => other.id === current.id))
      await signalLease(engine, current.id, 'preempt', {});
    const use = {
      user,
      digest: definitionDigest(leaseRequest),
      limits: leaseRequest.limits,
      purpose: leaseRequest.purpose,
    };
    const { lease, refusal } = await signalLease(engine, current.id, 'use', use);
    if (lease.state !== 'reap_failed') return { lease, inTheWay: refusal !== undefined || isEnding(lease) };
    return { lease: (await signalLease(engine, lease.id, 'cancel', {})).lease, inTheWay: true };
  });
}

export function leaseIdInSlot(view: View, key: string): string | undefined {
  const { lease } = readSlot(key);
  if (lease !== undefined) return lease ?? undefined;
  // The slot's file may have been discarded as damaged.
  return view.list('lease').find(({ slot_key, state }) => slot_key === key && state !== 'reaped')?.id;
}
