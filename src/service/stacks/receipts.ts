import { existsSync } from 'node:fs';
import { LaybyError } from '../../domain/errors';
import type { Lease } from '../../domain/lease/lease';
import { endedText } from '../../domain/lease/rules';
import { stackUpCommand } from '../../domain/next-commands';
import { refusalFor } from '../../domain/pool/refusals';
import { plain } from '../../domain/text';
import { staleMarkers } from '../../engine/fleet/hosts';
import { connectionOf } from '../../engine/leases/connection';
import { remoteConnectionFile, upLog } from '../../home/lease-files';
import type { LeaseRow, StackReceipt } from '../../operations/stacks';
import { readTail } from '../../system/files';
import type { Context } from '../context';
import { queueFields } from '../pools/wait-in-line';

export function leaseRow(context: Context, lease: Lease): LeaseRow {
  const { id, request: _request, slot_key: _key, digest: _digest, pool_id: _pool, users, ...shown } = lease;
  const { queue_position, queue_hold } = queueFields(context, lease.pool_id, id);
  return {
    lease_id: id,
    ...shown,
    used_by: lease.ended ? [] : users.map(({ kind }) => kind),
    queue_position,
    queue_hold,
  };
}

export function stackReceipt(context: Context, lease: Lease): StackReceipt {
  const { id, state, task } = lease;
  const { engine, inside } = context;
  const known = lease.host === engine.host || existsSync(remoteConnectionFile(id));
  // A connection can contain passwords, so a task sees only those of its own leases.
  const showConnection = known && (state === 'active' || state === 'idle') && (!inside || inside.task === task);
  return {
    ...leaseRow(context, lease),
    ...queueFields(context, lease.pool_id, id),
    connection: showConnection ? connectionOf(lease) : undefined,
    ...staleMarkers(engine, [lease.host]),
    log: existsSync(upLog(id)) ? upLog(id) : undefined,
  };
}

export const leftoversText = ({ leftovers }: Lease): string => leftovers.slice(0, 5).join('; ');

/** The error for a lease that ended before its caller could use it. */
export function leaseFailed(context: Context, lease: Lease): LaybyError {
  const { id, stack, ended, state } = lease;
  const code = ended?.cause.toUpperCase();
  const provisionFailed = ended?.cause === 'provision_failed' || ended?.cause === 'provision_timeout';
  const log_tail = (provisionFailed && plain(readTail(upLog(id), 2000))) || undefined;
  const hangs = ended?.cause === 'provision_timeout' && lease.provider === 'command' && ended.reason.startsWith('`up`');
  const message = [
    provisionFailed ? `The stack "${stack}" did not come up: ${ended.reason}.` : endedText(lease),
    hangs && ' A server that `up` starts must go to the background, as with `&`.',
    state === 'reap_failed' && ` Its teardown is not proven: ${leftoversText(lease)}.`,
    log_tail && ` The end of its log:\n${log_tail}`,
  ];
  return LaybyError.from({
    kind: 'lease_failed',
    message: message.filter(Boolean).join(''),
    code,
    recovery: state === 'reap_failed' ? `layby stack done ${id} --reap` : stackUpCommand(lease),
    fields: { ...stackReceipt(context, lease), log_tail },
    ...(ended?.cause === 'place_lost' && refusalFor(ended.reason)),
  });
}
