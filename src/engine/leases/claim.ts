// From "this slot should have a stack" to a lease: the one in the slot, or a new one. The same for commands and tasks.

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
import { type IdRequest, madeBy, withOwnId } from '../temporal/own-id';
import { startOnce } from '../temporal/start-once';
import { endIfDead } from './dead';
import { leasesToPreemptFor, openLeases, signalLease } from './leases';

export type StackSlot = Pick<Lease, 'stack' | 'slot' | 'owner' | 'worktree' | 'host'>;

export type Placement = Pick<Lease, 'origin' | 'host' | 'dir'>;

export interface LeaseRequest extends StackSlot, Pick<Lease, 'dir' | 'task' | 'purpose' | 'placement'> {
  /** In a fleet: readies a host for a new lease. `host` and `dir` are the asker's, and name the slot. */
  place?(id: string): Promise<Placement>;
  definition: StackDefinition;
  env: Env;
  /** Those that were stated. The others stay as they are, or get their defaults. */
  limits: Partial<LeaseLimits>;
  joining: NonNullable<LeaseState['joining']>;
}

const hash = (value: unknown, length: number): string => shortHash(JSON.stringify(value), length);

// The home is part of it, so that two homes never share a project.
export const slotKeyOf = ({ host, worktree, owner, stack, slot }: StackSlot): string =>
  hash([inHome(), host, worktree, owner, stack, slot], 12);

/** Throws if a file that the definition names is missing. */
export const definitionDigest = ({ definition, dir }: Pick<LeaseRequest, 'definition' | 'dir'>): string =>
  hash([definition, providers[definition.provider].files(definition, dir).map(readText)], 16);

/** The lease that has the slot, if any. */
export async function leaseInSlot({ view, loader }: Engine, key: string): Promise<Lease | undefined> {
  // The slot's file may have been discarded as damaged.
  const id =
    readSlot(key).lease ?? view.list('lease').find(({ slot_key, state }) => slot_key === key && state !== 'reaped')?.id;
  if (id === undefined) return undefined;
  // Temporal lists a workflow that was started just before a crash a moment late.
  if (!view.entry('lease', id)) await loader.read(workflowIdOf('lease', id));
  const entry = view.entry('lease', id);
  return entry?.open && entry.value.state !== 'reaped' ? entry.value : undefined;
}

/** The slot's earlier leases that were left on a silent host, and are still to be torn down. */
function abandonedBy(engine: Engine, key: string): string[] {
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
  const { definition, env, limits, joining: asked, place, ...facts } = leaseRequest;
  const placed = await place?.(id);
  const host = placed?.host ?? leaseRequest.host;
  // A process means nothing on another host.
  const joining = { ...asked, waiter: host === leaseRequest.host ? asked.waiter : undefined };
  const { provider, pool, units } = definition;
  const [slot_key, pool_id] = [slotKeyOf(leaseRequest), engine.pools.idOf(pool, host)];
  // The teardown of an abandoned lease removes all that has its project's name.
  const suffix = abandonedBy(engine, slot_key).length > 0 ? hash([slot_key, id], 12) : slot_key;
  // Supabase takes 40 characters, and Compose only these.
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
  writeJson(slotFile(slot_key), { ...readSlot(slot_key), lease: id });
  const summary = `${leaseRequest.stack}, slot ${leaseRequest.slot}`;
  await startOnce(engine, 'lease', id, state, { record: lease, taskQueue, summary });
  return engine.view.get('lease', id) ?? lease;
}

export interface LeaseClaim {
  lease: Lease;
  /** The slot's earlier lease, which must be gone before the claim is made again. */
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
    const request = [sender.request, ...abandonedBy(engine, key)].join(' ');
    const asked: IdRequest<'lease'> = { kind: 'lease', request, resembles: ({ slot_key }) => slot_key === key };
    const earlier = await leaseInSlot(engine, key);
    if (earlier) await endIfDead(engine, earlier.id);
    const current = earlier && (await leaseInSlot(engine, key));
    if (!current) {
      const lease = await withOwnId(
        engine.view,
        asked,
        async (id, made) => made ?? startLease(engine, id, request, leaseRequest, user),
      );
      return { lease, inTheWay: false };
    }
    const isRepeat = current.id === madeBy(engine.view, asked)?.id;
    if (isRepeat && (isEnding(current) || hasUser(current, user))) return { lease: current, inTheWay: false };

    // Otherwise a slot that is used again and again would keep its units for ever.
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
