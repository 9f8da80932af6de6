// `--host`: choosing a lease's host, and waiting while that host is silent. The waiting is done on the local view.
import { setTimeout as sleep } from 'node:timers/promises';
import { listBundle } from '../../../adapters/stacks/bundle';
import { LaybyError } from '../../../domain/errors';
import { ANY_HOST, type Host } from '../../../domain/fleet/host';
import { isEnding, type Lease, type LeaseUser } from '../../../domain/lease/lease';
import { canServe } from '../../../domain/lease/placement';
import {
  eligibleHosts,
  findHost,
  hostsOf,
  isSilent,
  requireUndrained,
  silentHostAdvice,
  staleMarkers,
} from '../../../engine/fleet/hosts';
import { type LeaseRequest, leaseIdInSlot, leaseInSlot, type Placement, slotKeyOf } from '../../../engine/leases/claim';
import { signalLease } from '../../../engine/leases/leases';
import type { StackReceipt } from '../../../operations/stacks';
import type { Context } from '../../context';
import { requireRoomFor } from '../../pools/wait-in-line';
import type { UpInput } from '../request';
import { commandFor, takeLease } from '../take';
import { abandonLease, canAbandon } from './abandon';
import { hostsWithRoom, reasonToStayLocal } from './room';
import { awaitedSlots } from './stranded';
import { fetchRemoteConnection, sendStackTo } from './transfer';

const RETRY_MS = 50;

/** Resolves `--host` to a host's name, `any` or undefined. Throws if the stack could never run there. */
export function placementOf(
  context: Context,
  asked: string | undefined,
  leaseRequest: LeaseRequest,
): string | undefined {
  const { engine, caller, inside } = context;
  const { definition, stack } = leaseRequest;
  const localOnlyReason = (): string | undefined =>
    inside ? "it is a task's, and so stays with its agents" : reasonToStayLocal(leaseRequest);
  const anywhere = asked?.toLowerCase() === ANY_HOST;
  if (anywhere && !localOnlyReason() && eligibleHosts(engine, definition).some(({ name }) => name !== engine.host))
    return ANY_HOST;

  const [self] = hostsOf(engine) as [Host];
  const host = asked === undefined || anywhere ? self : findHost(engine, asked, 'invalid');
  // A call that reconnects after an outage may already be in line.
  if (caller.outages.length === 0)
    requireRoomFor(context, engine.pools.idOf(definition.pool, host.name), definition.units);
  if (host.name === self.name) return asked === undefined || anywhere ? undefined : host.name;
  const refuse = (code: string, reason: string): LaybyError =>
    new LaybyError('invalid', `The stack "${stack}" cannot run on ${host.name}: ${reason}.`, { code });
  if (localOnlyReason()) throw refuse('NEEDS_CALLER', `it has to reach this machine (${localOnlyReason()})`);
  if (!canServe(host, self))
    throw refuse('HOST_CLOSED', 'that host opens no ports; set `fleet.address` in its config.yaml');
  return host.name;
}

async function choosePlacement(context: Context, leaseRequest: LeaseRequest, id: string): Promise<Placement> {
  const { engine, inside } = context;
  const { placement = engine.host, definition, dir } = leaseRequest;
  let host = placement;
  if (placement === ANY_HOST) {
    await listBundle(leaseRequest);
    host = hostsWithRoom(engine, { ...definition, id, since: Date.now() })[0] ?? engine.host;
  } else if (!inside) requireUndrained(engine, host);
  return {
    origin: engine.host,
    host,
    dir: host === engine.host ? dir : await sendStackTo(context, host, id, leaseRequest),
  };
}

/** Cancels the slot's lease if it is unused and not on the requested host. */
async function cancelIfMisplaced({ engine }: Context, { placement }: LeaseRequest, lease: Lease): Promise<void> {
  const { id, host, state, stack } = lease;
  const isAnyHost = lease.placement === ANY_HOST;
  const isWellPlaced =
    placement === ANY_HOST ? isAnyHost || state !== 'queued' : host === placement && !(isAnyHost && state === 'queued');
  if (placement === undefined || isWellPlaced || isEnding(lease)) return;
  if (state === 'queued' || state === 'idle') {
    await signalLease(engine, id, 'cancel', {
      end: { cause: 'redefined', reason: `it was asked for on ${placement}` },
    });
    return;
  }
  throw new LaybyError('not_allowed', `This slot's "${stack}" is in use on ${host}; end it, or use another --slot.`, {
    code: 'SLOT_ELSEWHERE',
    recovery: `layby stack done ${id}`,
    fields: { lease_id: id },
  });
}

/** `takeLease`, on whichever host the request or the slot's lease names. */
export async function placeLease(
  context: Context,
  input: UpInput,
  leaseRequest: LeaseRequest,
  user: LeaseUser,
): Promise<StackReceipt> {
  const { engine, caller, signal } = context;
  if (!engine.fleet) return takeLease(context, input, leaseRequest, user);
  const { view } = engine;
  const [key, deadline] = [slotKeyOf(leaseRequest), caller.startedAt + input.timeout];
  const current = (): Lease | undefined => {
    const entry = view.entry('lease', leaseIdInSlot(view, key) ?? '');
    return entry?.open && entry.value.state !== 'reaped' ? entry.value : undefined;
  };
  const abandonableLease = (): Lease | undefined => {
    const lease = leaseRequest.placement === ANY_HOST ? current() : undefined;
    return lease && canAbandon(engine, lease) ? lease : undefined;
  };
  const targetHost = (): string => current()?.host ?? leaseRequest.placement ?? engine.host;
  const markers = (): object | undefined =>
    staleMarkers(
      engine,
      leaseRequest.placement === ANY_HOST ? hostsOf(engine).map(({ name }) => name) : [targetHost()],
    );

  let warnedStaleSince: string | null | undefined;
  const warnIfSilent = (): void => {
    const host = view.get('host', targetHost());
    if (host && isSilent(engine, host.name) && host.stale_since !== warnedStaleSince)
      context.progress({ notice: silentHostAdvice(host) });
    warnedStaleSince = host?.stale_since;
  };
  const stop = view.on('host', warnIfSilent);
  if (input.wait) awaitedSlots.set(context, key);
  try {
    for (;;) {
      warnIfSilent();
      const canProceed = (): true | undefined =>
        view.get('host', targetHost())?.state !== 'silent' ||
        targetHost() === engine.host ||
        Boolean(abandonableLease()) ||
        undefined;
      if (input.wait && !(await view.until(['host', 'lease', 'pool'], canProceed, { signal, deadline })))
        throw silentHostDeadline(
          view.get('host', targetHost()) as Host,
          current(),
          commandFor(leaseRequest, user, input),
        );
      const attemptedHost = targetHost();
      try {
        const stranded = abandonableLease();
        if (stranded) await abandonLease(engine, stranded);
        const earlier = await leaseInSlot(engine, key);
        if (earlier) await cancelIfMisplaced(context, leaseRequest, earlier);
        // Only the lease's own host can detect that the stack died in a reboot.
        if (earlier?.state === 'active') await fetchRemoteConnection(context, earlier);
        const placed: LeaseRequest = { ...leaseRequest, place: (id) => choosePlacement(context, leaseRequest, id) };
        return { ...(await takeLease(context, input, placed, user)), ...markers() };
      } catch (error) {
        // The host has not answered, and may soon be marked silent.
        const isRemote = attemptedHost !== engine.host || targetHost() !== engine.host;
        const hostUnreachable = error instanceof LaybyError && error.kind === 'unreachable' && isRemote;
        if (!hostUnreachable || !input.wait || view.get('host', targetHost())?.state === 'forgotten') throw error;
        if (Date.now() >= deadline && !isSilent(engine, targetHost())) throw error;
        // A refusal can come without any I/O, and a loop of those would starve the daemon.
        await sleep(RETRY_MS, undefined, { signal });
      }
    }
  } catch (error) {
    if (error instanceof LaybyError) error.details.fields = { ...error.details.fields, ...markers() };
    throw error;
  } finally {
    stop();
    awaitedSlots.delete(context);
  }
}

/** The hold is unconfirmed, because only a pool's own host can hold a place in it. */
const silentHostDeadline = (host: Host, lease: Lease | undefined, recovery: string): LaybyError =>
  new LaybyError('deadline', `The deadline passed, and nothing was cancelled. ${silentHostAdvice(host)}`, {
    code: lease?.state === 'queued' ? 'PARK_HOLD_UNCONFIRMED' : 'PARK_DEADLINE',
    recovery,
    fields: { lease_id: lease?.id },
  });
