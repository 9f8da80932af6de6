import { defaultPayloadConverter } from '@temporalio/common';
import { temporal } from '@temporalio/proto';
import { HOST_FORGOTTEN } from '../../domain/fleet/host';
import { splitWorkflowId, workflowIdOf } from '../../domain/records';
import { STATE_QUERY } from '../../domain/task/state';
import { CLOSINGS, wasTerminated } from '../../domain/terminated';
import { DAY, iso, MINUTE, SECOND } from '../../domain/time';
import { log } from '../../system/log';
import type { Engine } from '../engine';
import type { Reactor } from '../reactor';
import { every } from '../reactor';
import { retryUntilDone } from '../temporal/errors';
import type { ViewChange, ViewEntry } from '../view/view';

const { HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT } = temporal.api.enums.v1.HistoryEventFilterType;
const SCAN_INTERVAL_MS = 5 * SECOND;
// Temporal's listing lags.
const OVERLAP_MS = MINUTE;
// A cleanup run that also fails is not restarted at once.
const RETRY_AFTER_MS = 10 * MINUTE;

async function inputOf({ client, namespace, codec }: Engine, workflowId: string): Promise<unknown> {
  const request = { namespace, execution: { workflowId }, maximumPageSize: 1 };
  const { history } = await client.workflowService.getWorkflowExecutionHistory(request);
  const [input] = await codec.decode(
    history?.events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads ?? [],
  );
  return input && defaultPayloadConverter.fromPayload(input);
}

/** Whether it belonged to an earlier home of this name, whose files and processes are not here. */
async function wasInherited({ client, namespace }: Engine, workflowId: string): Promise<boolean> {
  const request = {
    namespace,
    execution: { workflowId },
    historyEventFilterType: HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT,
  };
  const { history } = await client.workflowService.getWorkflowExecutionHistory(request);
  return history?.events?.at(-1)?.workflowExecutionTerminatedEventAttributes?.reason === HOST_FORGOTTEN;
}

async function close(engine: Engine, { kind, id, seq, value }: ViewEntry): Promise<void> {
  const { workflows, loader } = engine;
  const workflowId = workflowIdOf(kind, id);
  if (await wasInherited(engine, workflowId)) return;
  // A task that was terminated because it no longer replays answers no query.
  const latest = kind === 'task' ? await workflows.query(workflowId, STATE_QUERY).catch(() => undefined) : undefined;
  const state = latest ?? (await inputOf(engine, workflowId));
  const input = CLOSINGS[kind]?.input(value as never, state as never);
  log(`${workflowId} was ended from outside; closing it`);
  if (!(await workflows.start(kind, id, input, { record: value, afterSeq: seq }))) await loader.read(workflowId);
}

/** A terminated workflow sends no hint, so this searches the listing. A pool restarts from this daemon's copy. */
async function findTerminated({ client, view, loader, pools }: Engine, since: number): Promise<void> {
  const query = `ExecutionStatus IN ('Terminated', 'Failed', 'TimedOut') AND CloseTime > '${iso(since)}'`;
  for await (const { workflowId } of client.workflow.list({ query })) {
    const { kind, id } = splitWorkflowId(workflowId);
    if (view.byWorkflowId(workflowId)?.open) await loader.read(workflowId);
    if (kind !== 'pool' || !pools.scopes.governs(id)) continue;
    await loader.read(workflowId);
    if (pools.line(id).all().length > 0) await pools.apply(id);
  }
}

/** Cleans up after workflows terminated with Temporal's own tools: ends processes, keeps work, proves teardown. */
export const closeTerminated: Reactor = (engine) => {
  const { view, host, stopping } = engine;
  const closing = new Set<string>();

  function closeIfTerminated({ kind, id }: ViewChange): void {
    const [workflowId, entry] = [workflowIdOf(kind, id), kind === 'pool' ? undefined : view.entry(kind, id)];
    if (!entry || !wasTerminated(entry) || (entry.value as { host?: string }).host !== host) return;
    if (closing.has(workflowId)) return;
    closing.add(workflowId);
    void retryUntilDone(`close ${workflowId}`, stopping, () => close(engine, entry)).then(() =>
      setTimeout(() => closing.delete(workflowId) && closeIfTerminated({ kind, id }), RETRY_AFTER_MS).unref(),
    );
  }
  view.on('*', closeIfTerminated);
  view.entries().forEach(closeIfTerminated);

  let [since, scanning] = [Date.now() - DAY, false];
  function scan(): void {
    if (scanning) return;
    scanning = true;
    void retryUntilDone('look for terminated workflows', stopping, async () => {
      const began = Date.now();
      await findTerminated(engine, since);
      since = began - OVERLAP_MS;
    }).then(() => {
      scanning = false;
    });
  }
  scan();
  every(engine, SCAN_INTERVAL_MS, scan);
};
