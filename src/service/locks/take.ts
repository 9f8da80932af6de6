import type { z } from 'zod';
import { LaybyError } from '../../domain/errors';
import { lockCommand } from '../../domain/next-commands';
import type { Ticket, TicketRequest } from '../../domain/pool/ticket';
import type { Env, ProcessId } from '../../domain/process';
import { setFields } from '../../domain/set-fields';
import { formatDuration, iso } from '../../domain/time';
import { holdsFor, unacknowledgedGrants } from '../../engine/pools/liveness';
import type { PlaceArgs } from '../../engine/waits/conditions/place';
import type { LockReceipt, lockOperations } from '../../operations/locks';
import { identifyFor } from '../../system/processes/identity';
import { markEnv } from '../../system/processes/marks';
import { blockedBy } from '../blocked-by';
import type { Context } from '../context';
import { ownerOf } from '../owner';
import { queueFields, requireRoomFor, requireTicket, waitInLine } from '../pools/wait-in-line';
import { dropTakenPlaces, yieldUntil } from '../waits/yield-place';

/** `recovery` is the command to retry with, if it is not `lock run`. */
type EnterInput = z.output<(typeof lockOperations)['lock enter']['input']> & { recovery?: string };
type AcquireInput = z.output<(typeof lockOperations)['lock acquire']['input']>;
type LockInput = Omit<EnterInput, 'pid'>;

function receiptOf(context: Context, name: string, { id, owner, standing }: Ticket): LockReceipt {
  const queue = queueFields(context, context.engine.pools.idOf(name), id);
  if (standing.state !== 'granted') return { outcome: 'queued', name, ticket: id, owner, ...queue };
  const expires = standing.expires === undefined ? undefined : iso(standing.expires);
  return { name, ticket: id, owner, lane: standing.lane, expires, ...queue };
}

/** The grant of an enclosing `lock run`, whose command gets its tickets in `LAYBY_TICKET`, innermost last. */
function enclosingGrant({ engine: { pools }, caller }: Context, name: string): Ticket | undefined {
  const { holders } = pools.line(pools.idOf(name));
  return (caller.env.LAYBY_TICKET?.split(',') ?? []).map((id) => holders.get(id)).find(Boolean);
}

function requireProcess({ caller }: Context, pid: number): ProcessId {
  const found = identifyFor(caller, pid);
  if (found) return found;
  throw new LaybyError('invalid', `There is no process ${pid} for the lock to follow.`);
}

/** Refuses a holder more units: waiting for them could deadlock, and going on without would overfill the pool. */
function requireEnough(grant: Ticket, { name, units }: LockInput, advice: string): void {
  if (units <= grant.units) return;
  const message = `${units} units of "${name}" were asked by a caller that already holds ${grant.units}; ${advice}.`;
  throw new LaybyError('not_allowed', message, { code: 'ALREADY_HELD' });
}

/** Only warns, because another process of this owner may hold the lock, and it may expire or end with that process. */
function warnOfOwnHold(
  { engine: { pools }, progress }: Context,
  name: string,
  { id, owner, host, units }: TicketRequest,
): void {
  const { holders, settings } = pools.line(pools.idOf(name));
  const isOwn = (held: Ticket): boolean =>
    held.owner === owner && held.host === host && held.kind !== 'run' && !held.workflow;
  const own = [...holders.values()].find(isOwn);
  if (!own || holders.has(id) || own.units + units <= settings.capacity) return;
  const release = lockCommand('release', name, { owner });
  progress({
    notice: `This owner has itself acquired ${name}, so this waits until that lapses. If it should not, run \`${release}\` and ask again.`,
  });
}

async function takeLock(
  context: Context,
  input: LockInput,
  own: Pick<TicketRequest, 'kind'> & Partial<TicketRequest>,
): Promise<LockReceipt> {
  const { engine, caller, config, inside } = context;
  const { name, units, priority, purpose, hold_on_timeout: holdMs } = input;
  const enclosing = enclosingGrant(context, name);
  if (enclosing) {
    requireEnough(enclosing, input, 'ask for them in the outer `lock run`');
    return { ...receiptOf(context, name, enclosing), nested: true };
  }

  const pool = engine.pools.idOf(name);
  const id = caller.request;
  if (!engine.pools.line(pool).get(id)) requireRoomFor(context, pool, units);
  const owner = ownerOf(caller, input.owner);
  // Inside a task the place is tied to the task, which outlives its agent's commands.
  const waiter = own.unattended || inside ? undefined : identifyFor(caller, caller.pid);
  const ownership = { owner, host: engine.host, task: inside?.task, within: blockedBy(context) };
  const ticket = { id, ...ownership, units, priority, purpose, holdMs, waiter, ...own };
  // Skip a ticket that is already granted: an earlier call with this id may have received the grant.
  if (waiter && !engine.pools.line(pool).holders.has(id)) {
    const call = { pool, ticket, connected: !context.signal.aborted };
    unacknowledgedGrants.set(id, call);
    context.signal.addEventListener('abort', () => setFields(call, { connected: false }));
  }
  await engine.pools.apply(pool, ...holdsFor(pool, owner), { do: 'join', ticket, takeUp: true });
  await dropTakenPlaces(context, pool);
  if (own.unattended) return receiptOf(context, name, requireTicket(context, pool, id));

  warnOfOwnHold(context, name, ticket);
  const { recovery = lockCommand(own.kind === 'run' ? 'run' : 'acquire', name, input) } = input;
  const deadline = caller.startedAt + input.timeout;
  const fields = { name, ticket: id };
  const yieldPlace = (): Promise<never> => {
    const pickUpMs = config.waits.pick_up;
    const next = `Run ${recovery} again now; the lock is kept for you for ${formatDuration(pickUpMs)}.`;
    const args: PlaceArgs = { pool, ticket: id, pickUpMs, holdMs, next };
    const queue = queueFields(context, pool, id);
    return yieldUntil(context, { kind: 'place', text: `the lock ${name}`, args }, deadline, { ...fields, ...queue });
  };
  const grant = await waitInLine(context, { pool, ticket: id, deadline, holdMs, recovery, fields, yieldPlace });
  unacknowledgedGrants.delete(id);
  return receiptOf(context, name, grant);
}

export async function enterLock(input: EnterInput, context: Context): Promise<LockReceipt & { env: Env }> {
  const receipt = await takeLock(context, input, { kind: 'run', process: requireProcess(context, input.pid) });
  const tickets = new Set([...(context.caller.env.LAYBY_TICKET?.split(',') ?? []), receipt.ticket]);
  const env = { LAYBY_TICKET: [...tickets].join(','), LAYBY_LANE: String(receipt.lane), ...markEnv(receipt.ticket) };
  return { ...receipt, env };
}

export async function acquireLock(input: AcquireInput, context: Context): Promise<LockReceipt> {
  const { engine, config, caller } = context;
  const pool = engine.pools.idOf(input.name);
  const owner = ownerOf(caller, input.owner);
  const lifetime = {
    process: input.pid === undefined ? undefined : requireProcess(context, input.pid),
    maxAgeMs: config.queue.lock_max_age,
  };

  const holds = holdsFor(pool, owner);
  if (holds.length > 0) await engine.pools.apply(pool, ...holds);
  const held = [...engine.pools.line(pool).holders.values()].find(
    (ticket) =>
      ticket.owner === owner && ticket.host === engine.host && (ticket.kind === 'acquire' || ticket.kind === 'claim'),
  );
  if (!held) return takeLock(context, input, { kind: 'acquire', unattended: !input.wait || undefined, ...lifetime });
  requireEnough(held, input, 'release it first');
  unacknowledgedGrants.delete(held.id);
  // Turn a claim into an ordinary acquire, which the caller keeps however the claim's wait ends.
  const set = { ...lifetime, kind: 'acquire' } as const;
  await engine.pools.apply(pool, { do: 'amend', id: held.id, set, unset: ['unattended', 'workflow'] });
  await dropTakenPlaces(context, pool);
  return receiptOf(context, input.name, requireTicket(context, pool, held.id));
}
