// `--host`: where a lease runs, and waiting out that host's silences. The waiting itself is done here, on the view.
import { listBundle } from '../../../adapters/stacks/bundle';
import { LaybyError } from '../../../domain/errors';
import { ANY_HOST, type Host } from '../../../domain/fleet/host';
import { isEnding, type Lease, type LeaseUser } from '../../../domain/lease/lease';
import { canServe } from '../../../domain/lease/placement';
import {
  findHost,
  hostsFor,
  hostsOf,
  isSilent,
  requireUndrained,
  silentHostAdvice,
  staleMarkers,
} from '../../../engine/fleet/hosts';
import { type LeaseRequest, leaseInSlot, type Placement, slotKeyOf } from '../../../engine/leases/claim';
import { signalLease } from '../../../engine/leases/leases';
import { readSlot } from '../../../home/lease-files';
import type { StackReceipt } from '../../../operations/stacks';
import type { Context } from '../../context';
import { requireRoomFor } from '../../pools/wait-in-line';
import type { UpInput } from '../request';
import { commandFor, takeLease } from '../take';
import { abandon, canAbandon } from './abandon';
import { hostsWithRoom, reasonToStayLocal } from './room';
import { awaitedSlots } from './stranded';
import { fetchRemoteConnection, sendStackTo } from './transfer';

/** What `--host` comes to: a host's name, `any`, or nothing. Throws if the stack could never run there. */
export function placementOf(
  context: Context,
  asked: string | undefined,
  leaseRequest: LeaseRequest,
): string | undefined {
  const { engine, caller, inside } = context;
  const { definition, stack } = leaseRequest;
  const tie = (): string | undefined =>
    inside ? "it is a task's, and so stays with its agents" : reasonToStayLocal(leaseRequest);
  const anywhere = asked?.toLowerCase() === ANY_HOST;
  if (anywhere && !tie() && hostsFor(engine, definition).some(({ name }) => name !== engine.host)) return ANY_HOST;

  const [self] = hostsOf(engine) as [Host];
  const host = asked === undefined || anywhere ? self : findHost(engine, asked, 'invalid');
  // A call that comes back after an outage may already stand in line.
  if (caller.outages.length === 0)
    requireRoomFor(context, engine.pools.idOf(definition.pool, host.name), definition.units);
  if (host.name === self.name) return asked === undefined || anywhere ? undefined : host.name;
  const refuse = (code: string, reason: string): LaybyError =>
    new LaybyError('invalid', `The stack "${stack}" cannot run on ${host.name}: ${reason}.`, { code });
  if (tie()) throw refuse('NEEDS_CALLER', `it has to reach this machine (${tie()})`);
  if (!canServe(host, self))
    throw refuse('HOST_CLOSED', 'that host opens no ports; set `fleet.address` in its config.yaml');
  return host.name;
}

async function place(context: Context, leaseRequest: LeaseRequest, id: string): Promise<Placement> {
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

/** Ends the slot's lease if it is not where it is now wanted and nobody uses it. */
async function makeWay({ engine }: Context, { placement }: LeaseRequest, lease: Lease): Promise<void> {
  const { id, host, state, stack } = lease;
  const roams = lease.placement === ANY_HOST;
  const suits =
    placement === ANY_HOST ? roams || state !== 'queued' : host === placement && !(roams && state === 'queued');
  if (placement === undefined || suits || isEnding(lease)) return;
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

/** `takeLease`, on whichever host the wish or the slot's lease names. */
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
    const entry = view.entry('lease', readSlot(key).lease ?? '');
    return entry?.open && entry.value.state !== 'reaped' ? entry.value : undefined;
  };
  const leftBehind = (): Lease | undefined => {
    const lease = leaseRequest.placement === ANY_HOST ? current() : undefined;
    return lease && canAbandon(engine, lease) ? lease : undefined;
  };
  const needed = (): string => current()?.host ?? leaseRequest.placement ?? engine.host;
  const markers = (): object | undefined =>
    staleMarkers(engine, leaseRequest.placement === ANY_HOST ? hostsOf(engine).map(({ name }) => name) : [needed()]);

  let advised: string | null | undefined;
  const advise = (): void => {
    const host = view.get('host', needed());
    if (host && isSilent(engine, host.name) && host.stale_since !== advised)
      context.progress({ notice: silentHostAdvice(host) });
    advised = host?.stale_since;
  };
  const stop = view.on('host', advise);
  if (input.wait) awaitedSlots.set(context, key);
  try {
    for (;;) {
      advise();
      const heard = (): true | undefined =>
        view.get('host', needed())?.state !== 'silent' ||
        needed() === engine.host ||
        Boolean(leftBehind()) ||
        undefined;
      if (input.wait && !(await view.until(['host', 'lease', 'pool'], heard, { signal, deadline })))
        throw unheard(view.get('host', needed()) as Host, current(), commandFor(leaseRequest, user, input));
      const asked = needed();
      try {
        const stranded = leftBehind();
        if (stranded) await abandon(engine, stranded);
        const earlier = await leaseInSlot(engine, key);
        if (earlier) await makeWay(context, leaseRequest, earlier);
        // Only its own host can tell whether it has died in a reboot.
        if (earlier?.state === 'active') await fetchRemoteConnection(context, earlier);
        const placed: LeaseRequest = { ...leaseRequest, place: (id) => place(context, leaseRequest, id) };
        return { ...(await takeLease(context, input, placed, user)), ...markers() };
      } catch (error) {
        // The host has not answered, and may be about to count as silent.
        const afar = asked !== engine.host || needed() !== engine.host;
        const away = error instanceof LaybyError && error.kind === 'unreachable' && afar;
        if (!away || !input.wait || view.get('host', needed())?.state === 'forgotten') throw error;
        if (Date.now() >= deadline && !isSilent(engine, needed())) throw error;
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

/** Only a pool's own host can hold a place in it. */
const unheard = (host: Host, lease: Lease | undefined, recovery: string): LaybyError =>
  new LaybyError('deadline', `The deadline passed, and nothing was cancelled. ${silentHostAdvice(host)}`, {
    code: lease?.state === 'queued' ? 'PARK_HOLD_UNCONFIRMED' : 'PARK_DEADLINE',
    recovery,
    fields: { lease_id: lease?.id },
  });
