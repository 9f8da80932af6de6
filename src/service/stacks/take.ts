// `stack up`, and the stack of `stack run`: the slot's earlier teardown, the line, then provisioning.

import { LaybyError } from '../../domain/errors';
import { ANY_HOST } from '../../domain/fleet/host';
import { isEnding, type Lease, type LeaseUser } from '../../domain/lease/lease';
import { type StackOptions, stackCommand } from '../../domain/next-commands';
import { lostItsPlace, placeGone } from '../../domain/pool/refusals';
import { workflowIdOf } from '../../domain/records';
import { DAY } from '../../domain/time';
import { nodeId } from '../../domain/wait/node-ids';
import { isSilent, requireLive } from '../../engine/fleet/hosts';
import { claimLease, definitionDigest, type LeaseRequest } from '../../engine/leases/claim';
import { endIfDead } from '../../engine/leases/dead';
import { healthProblem } from '../../engine/leases/provision';
import type { LeaseArgs } from '../../engine/waits/conditions/lease';
import type { StackReceipt } from '../../operations/stacks';
import { log } from '../../system/log';
import { blockedBy } from '../blocked-by';
import type { Context } from '../context';
import { waitInLine } from '../pools/wait-in-line';
import { dropYields, yieldUntil } from '../waits/yield-place';
import { leaseFailed, leftoversText, stackReceipt } from './receipts';
import { fetchRemoteConnection } from './remote/transfer';
import type { UpInput } from './request';

/** Returns the lease once `test` passes, its workflow has ended or the deadline has passed. */
export async function waitForLease(
  { engine: { view }, signal }: Context,
  lease: Lease,
  test: (lease: Lease) => boolean,
  deadline?: number,
): Promise<Lease> {
  const latest = (): Lease => view.get('lease', lease.id) ?? lease;
  const topics = [workflowIdOf('lease', lease.id), workflowIdOf('pool', lease.pool_id), 'host'];
  await view.until(topics, () => test(latest()) || !view.entry('lease', lease.id)?.open || undefined, {
    signal,
    deadline,
  });
  return latest();
}

export const teardownIsOver = ({ state }: Lease): boolean => state === 'reaped' || state === 'reap_failed';

export const commandFor = (leaseRequest: LeaseRequest, user: LeaseUser, options: StackOptions): string =>
  stackCommand(user.kind === 'run' ? 'run' : 'up', leaseRequest, options);

async function waitForTeardown(context: Context, old: Lease, deadline: number, recovery: string): Promise<void> {
  context.progress({ text: `Waiting for the teardown of this slot's earlier lease ${old.id}.` });
  const lease = await waitForLease(context, old, teardownIsOver, deadline);
  if (lease.state === 'reaped' || !context.engine.view.entry('lease', lease.id)?.open) return;
  const fields = { ...stackReceipt(context, lease) };
  const earlier = `The teardown of this slot's earlier lease ${lease.id}`;
  if (lease.state !== 'reap_failed') {
    const message = `${earlier} has outlasted the timeout, so no new lease was made.`;
    throw new LaybyError('deadline', message, { code: 'TEARDOWN_PENDING', recovery, fields });
  }
  throw new LaybyError(
    'lease_failed',
    `${earlier} is not proven (${leftoversText(lease)}), so no new lease was made.`,
    {
      code: 'TEARDOWN_UNPROVEN',
      recovery: `layby stack done ${lease.id} --reap`,
      fields,
    },
  );
}

const hasLeftLine = (before: Lease, now: Lease): boolean => now.state !== 'queued' || now.host !== before.host;

/** Resumes the lease's place and waits. Returns whether it is still in line, which is possible only without `wait`. */
async function waitInLeaseLine(
  context: Context,
  queued: Lease,
  leaseRequest: LeaseRequest,
  input: UpInput,
  user: LeaseUser,
): Promise<boolean> {
  const recovery = commandFor(leaseRequest, user, input);
  const { engine, caller, signal } = context;
  const { pools } = engine;
  const { id, stack, slot } = queued;
  const { holdMs = 0 } = leaseRequest.joining;
  const waiter = queued.host === engine.host ? leaseRequest.joining.waiter : undefined;
  const [pool, deadline] = [queued.pool_id, caller.startedAt + input.timeout];
  const standing = (): string | undefined => pools.line(pool).get(id)?.standing.state;
  const hasMoved = (): boolean => engine.view.get('lease', id)?.host !== queued.host;
  await waitForLease(
    context,
    queued,
    (now) => hasLeftLine(queued, now) || standing() !== undefined || isSilent(engine, now.host),
  );
  if (hasMoved()) return false;
  requireLive(engine, queued.host, true);
  if (standing() === undefined || standing() === 'granted') return false;
  // A command holds its slot's lock while it waits.
  const slotLock = user.kind === 'run' ? [nodeId.holder(user.ticket)] : [];
  const within = input.wait ? [...slotLock, ...blockedBy(context)] : [];
  const resumePlace = (): Promise<unknown> =>
    pools.apply(
      pool,
      { do: 'amend', id, set: { waiter, holdMs, within }, unset: waiter ? [] : ['waiter'] },
      { do: 'resume', id },
    );
  await resumePlace();
  if (!input.wait) return standing() === 'waiting';

  // Two calls can wait on one place. When one disconnects, the other resumes the place.
  const stop = engine.view.on(workflowIdOf('pool', pool), () => {
    if (standing() === 'held' && !signal.aborted && Date.now() < deadline)
      resumePlace().catch((error) => log(`could not resume ${id}`, error));
  });
  try {
    const fields = { lease_id: id, state: 'queued', stack, slot };
    const yieldPlace = async (): Promise<never> => {
      // Reserve the stack: the command will have exited by the time it is up, and an idle stack could be evicted.
      if (user.kind === 'run') await claimLease(engine, leaseRequest, { kind: 'reserved' }, context.sender);
      await pools.apply(pool, { do: 'amend', id, unset: ['within'] });
      const args = { id, goal: 'active', next: `Run ${recovery} again now.` } satisfies LeaseArgs;
      return yieldUntil(
        context,
        { kind: 'lease', text: `the stack ${stack}`, args },
        deadline,
        stackReceipt(context, queued),
      );
    };
    // A silent host's pool does not show that the lease has left it.
    const check = (): void => {
      if (hasMoved()) throw LaybyError.from(placeGone(queued.pool, 'its lease has moved'));
    };
    const alsoWatch = { topic: workflowIdOf('lease', id), check };
    await waitInLine(context, { pool, ticket: id, deadline, holdMs, recovery, fields, yieldPlace, alsoWatch });
  } catch (error) {
    // Ignore a lost place: the lease's record gives a better reason.
    if (!(error instanceof LaybyError) || !lostItsPlace(error.details)) throw error;
    if (Date.now() >= deadline) {
      const message = `The deadline passed while waiting for "${queued.pool}", and the place was not held.`;
      throw new LaybyError('deadline', message, { code: 'PARK_DEADLINE', recovery, fields: error.details.fields });
    }
  } finally {
    stop();
  }
  return false;
}

/** Waits until the slot's stack is up for `user`. */
export async function takeLease(
  context: Context,
  input: UpInput,
  leaseRequest: LeaseRequest,
  user: LeaseUser,
): Promise<StackReceipt> {
  const { engine, caller, sender } = context;
  const recovery = commandFor(leaseRequest, user, input);
  let deadline = caller.startedAt + input.timeout;
  for (;;) {
    const { lease: claimed, inTheWay } = await claimLease(engine, leaseRequest, user, sender);
    if (inTheWay) {
      // Keep the place in line when an edit of layby.yaml replaces the lease.
      if (claimed.ended?.cause === 'redefined' && !claimed.ready_at)
        leaseRequest.joining.since = Date.parse(claimed.created_at);
      await waitForTeardown(context, claimed, deadline, recovery);
      continue;
    }
    const lease_id = claimed.id;
    context.progress({ lease_id });
    // With `--host any`, its place may move to another host's line.
    for (let queued = claimed; queued.state === 'queued' && engine.view.entry('lease', lease_id)?.open; ) {
      if (await waitInLeaseLine(context, queued, leaseRequest, input, user))
        return { outcome: 'queued', ...stackReceipt(context, queued) };
      queued = await waitForLease(context, queued, hasLeftLine.bind(undefined, queued));
    }

    // The timeout covers only the line. Provisioning has its own limit, which the lease workflow enforces.
    const [adopting, grantedAt] = [claimed.ready_at !== null, Date.now()];
    const text = adopting ? undefined : `Bringing up ${leaseRequest.stack} (lease ${lease_id}).`;
    context.progress({ text, lease_id, patience_ms: DAY });
    const isStranded = (now: Lease): boolean => now.placement === ANY_HOST && isSilent(engine, now.host);
    const lease = await waitForLease(
      context,
      claimed,
      (now) => now.state === 'active' || now.state === 'idle' || isEnding(now) || isStranded(now),
    );
    if (isStranded(lease)) requireLive(engine, lease.host, true);
    if (lease.state === 'active' && claimed.state === 'provisioning') {
      await endIfDead(engine, lease_id, true);
      if (engine.view.get('lease', lease_id)?.ended?.cause === 'unhealthy') continue;
    }
    if (lease.state === 'active') {
      await fetchRemoteConnection(context, lease);
      await dropYields(context, ({ args }) => (args as Partial<LeaseArgs>).id === lease_id);
      const [adopted, outdated] = [adopting && lease.adoptions > 0, lease.digest !== definitionDigest(leaseRequest)];
      const unhealthy =
        claimed.state === 'active' && lease.host === engine.host ? await healthProblem(lease) : undefined;
      return { ...stackReceipt(context, lease), adopted, outdated: outdated || undefined, unhealthy };
    }
    deadline += Date.now() - grantedAt;
    // Try again: the stack failed its health check, or got `stack done` before it was up.
    if (lease.state === 'idle' || (lease.ended?.cause === 'unhealthy' && !isEnding(claimed))) continue;
    const endedLease = await waitForLease(context, lease, teardownIsOver);
    await fetchRemoteConnection(context, endedLease).catch((error) =>
      log(`could not fetch the log of ${lease_id}`, error),
    );
    throw leaseFailed(context, endedLease);
  }
}
