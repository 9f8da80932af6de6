// A lease in words, for the CLI and the dashboard alike.

import type { QueueFields } from '../pool/report';
import { oneLine } from '../text';
import { localTime } from '../time';
import type { Lease } from './lease';

type LeaseSummary = Pick<Lease, 'state' | 'expires_at' | 'ended' | 'leftovers'> &
  Omit<QueueFields, 'unit_ledger'> & { used_by: string[] };

export const leaseName = ({ stack, slot }: Pick<Lease, 'stack' | 'slot'>): string =>
  slot === 'default' ? stack : `${stack}/${slot}`;

export function describeLease({
  state,
  queue_position,
  queue_hold,
  expires_at,
  ended,
  leftovers,
  used_by,
}: LeaseSummary): string {
  if (queue_position) {
    return `number ${queue_position} in line${queue_hold?.until ? `, held until ${localTime(queue_hold.until)}` : ''}`;
  }
  if (leftovers.length > 0)
    return oneLine(`${state === 'reaped' ? 'without proof: ' : ''}${leftovers.join('; ')}`, 400);
  if (ended) return oneLine(ended.reason, 400);
  if (expires_at) return `until ${localTime(expires_at)}`;
  return state === 'active' ? `in use by ${used_by.includes('run') ? 'a command' : 'its task'}` : '';
}
