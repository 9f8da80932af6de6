// `stack run`. Commands take turns at a slot through a per-slot lock, which is tied to their process.
import type { z } from 'zod';
import { LaybyError } from '../../domain/errors';
import { isEnding, type Lease, type LeaseUser } from '../../domain/lease/lease';
import { endedText, hasUser } from '../../domain/lease/rules';
import type { Env } from '../../domain/process';
import { leaseInSlot, slotKeyOf } from '../../engine/leases/claim';
import { stackUserEnv } from '../../engine/leases/connection';
import { signalLease } from '../../engine/leases/leases';
import type { StackReceipt, stackOperations } from '../../operations/stacks';
import type { Context } from '../context';
import { enterLock } from '../locks/take';
import { awaitTeardown, findLease } from './end';
import { stackReceipt } from './receipts';
import { placeLease } from './remote/placement';
import { leaseRequestOf } from './request';
import { commandFor } from './take';

type InputOf<Name extends keyof typeof stackOperations> = z.output<(typeof stackOperations)[Name]['input']>;

const slotLockName = (lease: Pick<Lease, 'stack' | 'slot_key'>): string =>
  `slot.${lease.stack.slice(0, 40)}.${lease.slot_key}`;

const runUser = ({ engine }: Context, turn: string, ticket: string): Extract<LeaseUser, { kind: 'run' }> => ({
  kind: 'run',
  pool: engine.pools.idOf(turn),
  ticket,
});

const releaseSlotLock = ({ engine }: Context, { pool, ticket }: { pool: string; ticket: string }): Promise<unknown> =>
  engine.pools.apply(pool, { do: 'leave', id: ticket, why: 'released' });

export async function enterStack(
  { pid, ...input }: InputOf<'stack enter'>,
  context: Context,
): Promise<Partial<StackReceipt> & { env?: Env }> {
  const { engine, caller } = context;
  const leaseRequest = leaseRequestOf(input, context);
  const { stack, slot, owner } = leaseRequest;
  const slot_key = slotKeyOf(leaseRequest);
  const turn = slotLockName({ stack, slot_key });
  const own = runUser(context, turn, caller.request);
  const tickets = [own.ticket, ...(caller.env.LAYBY_TICKET?.split(',') ?? [])];
  const busy = [...engine.pools.line(own.pool).holders.keys()].some((ticket) => !tickets.includes(ticket));
  if (busy && !input.wait) {
    const lease = await leaseInSlot(engine, slot_key);
    return { ...(lease ? stackReceipt(context, lease) : { stack, slot }), outcome: 'queued' };
  }

  context.progress({ turn });
  const lockContext: Context = {
    ...context,
    progress: ({ queue_position }) =>
      context.progress({
        text: `Another command is using ${stack}: number ${queue_position} in line.`,
        queue_position,
      }),
  };
  const recovery = commandFor(leaseRequest, own, input);
  const { env, ticket, nested } = await enterLock(
    { ...input, name: turn, owner, units: 1, pid, recovery },
    lockContext,
  ).catch(async (error) => {
    if (!(error instanceof LaybyError) || error.kind !== 'deadline') throw error;
    const fields = { ...error.details.fields, lease_id: (await leaseInSlot(engine, slot_key))?.id, stack, slot };
    const message = error.message.replace(`"${turn}"`, `another command on "${stack}"`);
    throw new LaybyError('deadline', message, { ...error.details, fields });
  });

  const receipt = await placeLease(
    context,
    input,
    leaseRequest,
    input.wait ? { ...own, ticket } : { kind: 'reserved' },
  );
  if (receipt.outcome === 'queued') {
    if (!nested) await releaseSlotLock(context, own);
    return receipt;
  }
  if (!input.wait) await placeLease(context, input, leaseRequest, { ...own, ticket });
  // Drop the slot lock's lane, so that the command still sees the lane of an enclosing lock.
  const { LAYBY_LANE: _lane, ...lockEnv } = env;
  return { ...receipt, env: { ...lockEnv, ...stackUserEnv(findLease(context, receipt.lease_id)) } };
}

export async function leaveStack(input: InputOf<'stack leave'>, context: Context): Promise<StackReceipt> {
  const { engine, sender } = context;
  const found = findLease(context, input.id, 'own');
  // A nested command is not a user of the lease, so the enclosing command keeps the lease.
  const user = runUser(context, slotLockName(found), input.ticket);
  const { lease } = await signalLease(
    engine,
    found.id,
    'release',
    { user, reap: input.reap, reapMs: input.reap_timeout },
    sender,
  );
  await releaseSlotLock(context, user);
  const gone = isEnding(lease) || !engine.view.entry('lease', lease.id)?.open;
  if (gone && hasUser(lease, user)) {
    const fields = { ...stackReceipt(context, lease) };
    throw new LaybyError('lease_lost', `${endedText(lease)} Its command was ended.`, { fields });
  }
  return input.reap && gone ? awaitTeardown(context, lease, input.reap_timeout) : stackReceipt(context, lease);
}

/** After Ctrl-C. A stack that has been up is left as it is, to be adopted or to expire. */
export async function withdraw(
  { id, turn, ticket }: InputOf<'stack withdraw'>,
  context: Context,
): Promise<Record<string, never>> {
  const lease = id === undefined ? undefined : findLease(context, id, 'own');
  const user: LeaseUser = turn === undefined ? { kind: 'up' } : runUser(context, turn, ticket);
  // A place left by an earlier `stack up` does not count as a user.
  const hasOtherUsers = lease?.users.some(
    (other) => other.kind === 'task' || (other.kind === 'run' && other.ticket !== ticket),
  );
  if (lease && !lease.ready_at && !hasOtherUsers)
    await signalLease(context.engine, lease.id, 'cancel', {}, context.sender);
  if (user.kind === 'run') await releaseSlotLock(context, user);
  return {};
}
