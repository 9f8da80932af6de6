// A `--host any` stack that has started on a silent host cannot move. If it is unused, its slot gets a new lease.

import { ANY_HOST } from '../../../domain/fleet/host';
import type { Lease, LeaseRequests, LeaseUser } from '../../../domain/lease/lease';
import { workflowIdOf } from '../../../domain/records';
import type { RequestSender } from '../../../domain/requests';
import type { Engine } from '../../../engine/engine';
import { isSilent } from '../../../engine/fleet/hosts';
import { readSlot, slotFile } from '../../../home/lease-files';
import { writeJson } from '../../../system/files';
import { inTurn } from '../../../system/in-turn';
import { hostsWithRoom } from './room';

export function canAbandon(engine: Engine, lease: Lease): boolean {
  const { placement, host, state, users } = lease;
  if (placement !== ANY_HOST || state === 'queued' || !isSilent(engine, host)) return false;
  // The silent host cannot record that a command has ended, so check whether its ticket is gone.
  const hasLeft = (user: LeaseUser): boolean => user.kind === 'run' && !engine.pools.line(user.pool).get(user.ticket);
  if (state === 'active' && !users.every(hasLeft)) return false;
  return hostsWithRoom(engine, { ...lease, since: Date.parse(lease.created_at) }).length > 0;
}

/** Frees the lease's slot. Its host tears the stack down when it returns. */
export function abandonLease({ workflows }: Engine, { id, host, slot_key }: Lease): Promise<void> {
  return inTurn(`slot ${slot_key}`, async () => {
    if (readSlot(slot_key).lease !== id) return;
    const end = { cause: 'cancelled', reason: `its host ${host} fell silent, and its slot moved on` } as const;
    const cancel: LeaseRequests['cancel'] & RequestSender = { end, request: 'abandoned', by: 'layby' };
    await workflows.signalIfOpen(workflowIdOf('lease', id), 'cancel', cancel);
    writeJson(slotFile(slot_key), { ...readSlot(slot_key), lease: null });
  });
}
