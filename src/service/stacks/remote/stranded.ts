// A lease queued on a silent host. Its workflow needs that host's worker, so it cannot move by itself.

import { defaultPayloadConverter } from '@temporalio/common';
import type { temporal } from '@temporalio/proto';
import { LaybyError } from '../../../domain/errors';
import { hostQueue } from '../../../domain/fleet/host';
import type { Lease, LeaseRequests, LeaseState } from '../../../domain/lease/lease';
import { FLEET, poolScopeOf } from '../../../domain/pool/messages';
import { workflowIdOf } from '../../../domain/records';
import { setFields } from '../../../domain/set-fields';
import type { Engine } from '../../../engine/engine';
import { isSilent } from '../../../engine/fleet/hosts';
import type { Placement } from '../../../engine/leases/claim';

/** The slots for which calls on this host are waiting. */
export const awaitedSlots = new Map<object, string>();

export const isAwaited = ({ slot_key }: Lease): boolean => [...awaitedSlots.values()].includes(slot_key);

/** The workflow run's input, with limits from later `use` signals. Undefined if a cancellation is pending. */
async function stateOf({ client, codec }: Engine, id: string): Promise<LeaseState | undefined> {
  const { events } = await client.workflow.getHandle(workflowIdOf('lease', id)).fetchHistory();
  const read = <T>(input?: temporal.api.common.v1.IPayloads | null): T | undefined => {
    const payload = codec.open(input?.payloads?.[0] ?? {});
    return payload && defaultPayloadConverter.fromPayload<T>(payload);
  };
  const state = read<LeaseState>(events?.[0]?.workflowExecutionStartedEventAttributes?.input);
  if (!state) return undefined;
  for (const event of events ?? []) {
    const signal = event.workflowExecutionSignaledEventAttributes;
    if (signal?.signalName === 'cancel' || event.workflowExecutionCancelRequestedEventAttributes) return undefined;
    if (signal?.signalName === 'use') setFields(state.limits, read<LeaseRequests['use']>(signal.input)?.limits ?? {});
  }
  return state;
}

/** Replaces the lease's workflow run with one on another host, under the same id. Returns whether it did. */
export async function restartOn(engine: Engine, id: string, { host, dir }: Placement): Promise<boolean> {
  const { view, loader, pools, workflows } = engine;
  const state = await stateOf(engine, id);
  await loader.read(workflowIdOf('lease', id));
  const { value: stranded, seq, open } = view.find('lease', id);
  if (!state) throw new LaybyError('not_allowed', 'it is cancelled, and waits for its host');
  if (!open || stranded.state !== 'queued' || !isSilent(engine, stranded.host)) return false;

  const { priority, since, holdMs } = pools.line(stranded.pool_id).get(id) ?? state.joining ?? {};
  const joining = { priority: priority ?? 'normal', since: since ?? Date.parse(stranded.created_at), holdMs };
  // A host's own pool drops the place when that host returns.
  if (poolScopeOf(stranded.pool_id) === FLEET)
    await pools.apply(stranded.pool_id, { do: 'leave', id, why: 'its host fell silent' });
  const lease: Lease = { ...stranded, host, dir, pool_id: pools.idOf(stranded.pool, host) };
  const taskQueue = hostQueue(host);
  return workflows.start('lease', id, { ...state, lease, taskQueue, joining, moving: undefined } satisfies LeaseState, {
    record: lease,
    afterSeq: Math.max(seq, Date.now()),
    replace: true,
    taskQueue,
    summary: `${lease.stack}, slot ${lease.slot}`,
  });
}
