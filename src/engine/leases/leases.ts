import { randomUUID } from 'node:crypto';
import { LaybyError } from '../../domain/errors';
import type { Lease, LeaseRequests } from '../../domain/lease/lease';
import { leasesToPreempt, refusalAfterEnd } from '../../domain/lease/rules';
import { workflowIdOf } from '../../domain/records';
import type { RequestSender } from '../../domain/requests';
import type { Engine } from '../engine';
import { isSilent, requireLive, silentHostAdvice, staleMarkers } from '../fleet/hosts';

export interface LeaseAnswer {
  /** As it is after the signal. */
  lease: Lease;
  /** Set if the lease has ended, or is ending, and so did not do as asked. */
  refusal?: LaybyError;
}

/** Sends a lease a signal and waits for its verdict. The view shows the effect by the time this returns. */
export async function signalLease<Name extends keyof LeaseRequests>(
  engine: Engine,
  id: string,
  name: Name,
  payload: LeaseRequests[Name],
  sender: RequestSender = { request: randomUUID(), by: 'layby' },
): Promise<LeaseAnswer> {
  const { workflows, loader, view, stopping } = engine;
  const host = view.get('host', view.get('lease', id)?.host ?? '');
  if (host && name === 'cancel' && isSilent(engine, host.name)) {
    await workflows.signalIfOpen(workflowIdOf('lease', id), name, { ...payload, ...sender });
    const message = `The lease ${id} will be torn down when its host returns. ${silentHostAdvice(host)}`;
    throw new LaybyError('teardown_unproven', message, {
      fields: { lease_id: id, ...staleMarkers(engine, [host.name]) },
    });
  }
  if (host) requireLive(engine, host.name);
  const refused = await workflows.request('lease', id, name, { ...payload, ...sender }, stopping).then(
    () => false,
    (error) => (error instanceof LaybyError && error.kind === 'not_allowed') || Promise.reject(error),
  );
  await loader.read(workflowIdOf('lease', id));
  const lease = view.find('lease', id).value;
  return { lease, refusal: refused ? LaybyError.from(refusalAfterEnd(lease)) : undefined };
}

/** The idle leases to preempt in the pool of `lease`. */
export const leasesToPreemptFor = ({ pools, view }: Engine, lease: Lease): Lease[] =>
  leasesToPreempt(pools.line(lease.pool_id), (ticket) => view.get('lease', ticket));

/** The leases that have not been reaped, oldest first. */
export const openLeases = ({ view }: Engine): Lease[] =>
  view
    .entries('lease')
    .filter(({ open, value }) => open && value.state !== 'reaped')
    .map(({ value }) => value)
    .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
