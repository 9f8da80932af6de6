import { existsSync } from 'node:fs';
import { LaybyError } from '../../domain/errors';
import { ANY_HOST } from '../../domain/fleet/host';
import { isEnding } from '../../domain/lease/lease';
import { isSilent } from '../../engine/fleet/hosts';
import { openLeases, signalLease } from '../../engine/leases/leases';
import { measureStack } from '../../engine/leases/usage';
import { remoteConnectionFile } from '../../home/lease-files';
import type { stackOperations } from '../../operations/stacks';
import { log } from '../../system/log';
import type { Handlers } from '../context';
import { requireRoomFor } from '../pools/wait-in-line';
import { findLease, finishLease, reapLease } from './end';
import { leaseRow, stackReceipt } from './receipts';
import { placeLease } from './remote/placement';
import { fetchRemoteConnection } from './remote/transfer';
import { leaseRequestOf } from './request';
import { enterStack, leaveStack, withdraw } from './run';

export const stackHandlers: Handlers<typeof stackOperations> = {
  'stack up': async (input, context) => placeLease(context, input, leaseRequestOf(input, context), { kind: 'up' }),
  'stack enter': enterStack,
  'stack leave': leaveStack,
  'stack withdraw': withdraw,
  'stack done': ({ id, reap, reap_timeout }, context) =>
    reap ? reapLease(context, id, reap_timeout) : finishLease(context, id),
  'stack cancel': ({ id, reap_timeout, force }, context) => reapLease(context, id, reap_timeout, force),

  async 'stack status'({ id }, context) {
    const lease = findLease(context, id);
    const connectionMissing = lease.ready_at && !isEnding(lease) && !existsSync(remoteConnectionFile(lease.id));
    if (connectionMissing && !isSilent(context.engine, lease.host)) await fetchRemoteConnection(context, lease);
    return stackReceipt(context, lease);
  },

  async 'stack touch'({ id }, context) {
    const { engine, sender } = context;
    const { lease, refusal } = await signalLease(engine, findLease(context, id, 'own').id, 'touch', {}, sender);
    const receipt = stackReceipt(context, lease);
    if (refusal)
      throw new LaybyError('lease_lost', refusal.message, {
        recovery: refusal.details.recovery,
        fields: { ...receipt },
      });
    if (!lease.ready_at || lease.host !== engine.host) return receipt;
    const usage = await measureStack(lease).catch(
      (error) => void log(`could not measure the lease ${lease.id}`, error),
    );
    return { ...receipt, usage };
  },

  async 'stack resume'({ id }, context) {
    const { engine, sender } = context;
    const found = findLease(context, id, 'own');
    if (found.state === 'queued' && found.placement !== ANY_HOST) requireRoomFor(context, found.pool_id, found.units);
    const { lease, refusal } = await signalLease(engine, found.id, 'resume', {}, sender);
    if (refusal) throw refusal;
    return stackReceipt(context, lease);
  },

  async 'stack list'({ all }, context) {
    const { engine } = context;
    const leases = all
      ? engine.view.list('lease').sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at))
      : openLeases(engine);
    return { leases: leases.map((lease) => leaseRow(context, lease)) };
  },
};
