import { existsSync } from 'node:fs';
import { measure } from '../../activities/stacks/load';
import { afarFile } from '../../activities/stacks/places';
import { LaybyError } from '../../domain/errors';
import { ANY_HOST } from '../../domain/host';
import { isEnding } from '../../domain/lease';
import { isSilent } from '../../engine/hosts';
import { openLeases, tellLease } from '../../engine/leases';
import { log } from '../../engine/log';
import type { stackOperations } from '../../operations/stacks';
import type { Handlers } from '../context';
import { learnOf } from '../fleet/deliver';
import { placeLease } from '../fleet/placement';
import { requireRoomFor } from '../park';
import { findLease, finishLease, reapLease } from '../stacks/end';
import { leaseRow, receiptOf } from '../stacks/receipts';
import { enterStack, leaveStack, withdraw } from '../stacks/run';
import { wishOf } from '../stacks/wish';

export const stackHandlers: Handlers<typeof stackOperations> = {
  'stack up': async (input, context) => placeLease(context, input, wishOf(input, context), { kind: 'up' }),
  'stack enter': enterStack,
  'stack leave': leaveStack,
  'stack withdraw': withdraw,
  'stack done': ({ id, reap, reap_timeout }, context) =>
    reap ? reapLease(context, id, reap_timeout) : finishLease(context, id),
  'stack cancel': ({ id, reap_timeout, force }, context) => reapLease(context, id, reap_timeout, force),

  async 'stack status'({ id }, context) {
    const lease = findLease(context, id);
    const unknown = lease.ready_at && !isEnding(lease) && !existsSync(afarFile(lease.id));
    if (unknown && !isSilent(context.engine, lease.host)) await learnOf(context, lease);
    return receiptOf(context, lease);
  },

  async 'stack touch'({ id }, context) {
    const { engine, signed } = context;
    const { lease, refusal } = await tellLease(engine, findLease(context, id, 'own').id, 'touch', {}, signed);
    const receipt = receiptOf(context, lease);
    if (refusal)
      throw new LaybyError('lease_lost', refusal.message, {
        recovery: refusal.details.recovery,
        fields: { ...receipt },
      });
    if (!lease.ready_at || lease.host !== engine.host) return receipt;
    const usage = await measure(lease).catch((error) => void log(`could not measure the lease ${lease.id}`, error));
    return { ...receipt, usage };
  },

  async 'stack resume'({ id }, context) {
    const { engine, signed } = context;
    const found = findLease(context, id, 'own');
    if (found.state === 'queued' && found.placement !== ANY_HOST) requireRoomFor(context, found.pool_id, found.units);
    const { lease, refusal } = await tellLease(engine, found.id, 'resume', {}, signed);
    if (refusal) throw refusal;
    return receiptOf(context, lease);
  },

  async 'stack list'({ all }, context) {
    const { engine } = context;
    const leases = all
      ? engine.view.list('lease').sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at))
      : openLeases(engine);
    return { leases: leases.map((lease) => leaseRow(context, lease)) };
  },
};
