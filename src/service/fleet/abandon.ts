// A `--host any` stack that was begun on a silent host cannot move. If nobody uses it, its slot gets another.
import { inTurn } from '../../activities/in-turn';
import { readSlot, slotFile } from '../../activities/stacks/places';
import { ANY_HOST } from '../../domain/host';
import type { Lease, LeaseRequests, LeaseUser } from '../../domain/lease';
import { workflowIdOf } from '../../domain/records';
import type { Signed } from '../../domain/requests';
import type { Engine } from '../../engine/engine';
import { isSilent } from '../../engine/hosts';
import { writeJson } from '../../home/files';
import { hostsWithRoom } from './room';

export function canAbandon(engine: Engine, lease: Lease): boolean {
  const { placement, host, state, users } = lease;
  if (placement !== ANY_HOST || state === 'queued' || !isSilent(engine, host)) return false;
  // Its host cannot hear that a command has ended.
  const hasLeft = (user: LeaseUser): boolean => user.kind === 'run' && !engine.pools.line(user.pool).get(user.ticket);
  if (state === 'active' && !users.every(hasLeft)) return false;
  return hostsWithRoom(engine, { ...lease, since: Date.parse(lease.created_at) }).length > 0;
}

/** Frees the lease's slot. Its host tears the stack down when it returns. */
export function abandon({ workflows }: Engine, { id, host, slot_key }: Lease): Promise<void> {
  return inTurn(`slot ${slot_key}`, async () => {
    if (readSlot(slot_key).lease !== id) return;
    const end = { cause: 'cancelled', reason: `its host ${host} fell silent, and its slot moved on` } as const;
    const cancel: LeaseRequests['cancel'] & Signed = { end, request: 'abandoned', by: 'layby' };
    await workflows.notify(workflowIdOf('lease', id), 'cancel', cancel);
    writeJson(slotFile(slot_key), { ...readSlot(slot_key), lease: undefined });
  });
}
