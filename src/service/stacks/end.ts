import { LaybyError } from '../../domain/errors';
import { DEFAULT_LIMITS, isEnding, isUsedBy, type Lease } from '../../domain/lease/lease';
import { formatDuration } from '../../domain/time';
import { signalLease } from '../../engine/leases/leases';
import type { StackReceipt } from '../../operations/stacks';
import type { Context } from '../context';
import { leftoversText, stackReceipt } from './receipts';
import { teardownIsOver, waitForLease } from './take';

/** Finds a lease by id prefix. With `own`, a call from inside a task may name only that task's leases. */
export function findLease({ engine, inside }: Context, prefix: string, scope?: 'own'): Lease {
  const lease = engine.view.find('lease', prefix, 'layby stack list').value;
  if (!scope || !inside || lease.task === inside.task) return lease;
  throw new LaybyError('not_allowed', `The lease ${lease.id} is not this task's.`, { code: 'OPERATOR_ONLY' });
}

/** Waits for a teardown that is under way; throws unless it is proven in time. */
export async function awaitTeardown(
  context: Context,
  ending: Lease,
  limitMs = DEFAULT_LIMITS.reap,
): Promise<StackReceipt> {
  if (!teardownIsOver(ending)) context.progress({ text: `Tearing down ${ending.stack} (lease ${ending.id}).` });
  const lease = await waitForLease(context, ending, teardownIsOver, context.caller.startedAt + limitMs);
  const receipt = stackReceipt(context, lease);
  if (lease.state === 'reaped') return receipt;
  const problem =
    lease.state === 'reaping'
      ? `it has not finished in ${formatDuration(limitMs)}`
      : leftoversText(lease) || 'its workflow was terminated';
  const message = `The teardown of the lease ${lease.id} is not proven: ${problem}. It keeps its units and ports, and layby goes on trying.`;
  throw new LaybyError('teardown_unproven', message, {
    recovery: `layby stack done ${lease.id} --reap`,
    fields: { ...receipt },
  });
}

export async function finishLease(context: Context, prefix: string): Promise<StackReceipt> {
  const { lease } = await signalLease(context.engine, findLease(context, prefix, 'own').id, 'done', {}, context.sender);
  // A lease that was only queued needs no teardown, so it ends at once.
  return isEnding(lease) && !lease.ready_at ? awaitTeardown(context, lease) : stackReceipt(context, lease);
}

export async function reapLease(
  context: Context,
  prefix: string,
  reapMs?: number,
  force = false,
): Promise<StackReceipt> {
  const { engine, inside, sender } = context;
  const found = findLease(context, prefix, 'own');
  if (inside && force) throw new LaybyError('not_allowed', '--force is for operators.', { code: 'OPERATOR_ONLY' });
  // The task still needs its own stack, and reaps it when it ends.
  if (inside && isUsedBy(found, 'task') && !isEnding(found)) return finishLease(context, found.id);
  const { lease } = await signalLease(engine, found.id, 'cancel', { reapMs, force }, sender);
  return awaitTeardown(context, lease, reapMs);
}
