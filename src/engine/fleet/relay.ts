import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { defaultPayloadConverter } from '@temporalio/common';
import type { temporal } from '@temporalio/proto';
import { RELAY_ID, RELAY_SIGNAL, type RelayBatch } from '../../domain/fleet/relay';
import type { PoolStep } from '../../domain/pool/messages';
import { splitWorkflowId, workflowIdOf } from '../../domain/records';
import { Batcher } from '../../system/batcher';
import { log } from '../../system/log';
import type { Engine } from '../engine';
import { STEP_PATIENCE_MS } from '../pools/pools';
import { isNotFound, isTransient, retryUntilDone } from '../temporal/errors';
import { openRelay, renewRelay } from './relay-run';

type RelayDependencies = Pick<
  Engine,
  'host' | 'client' | 'codec' | 'namespace' | 'workflows' | 'pools' | 'loader' | 'stopping'
>;

type RelayItem = { workflowId: string; seq: number } | { pool: string; step: PoolStep };

// These keep one signal far below the size of a payload.
const [LARGEST_STEP, LARGEST_SIGNAL] = [100, 1000];
const LONG_POLL_MS = 70_000;
// A host that starts reads the current run from its beginning.
const MAX_RUN_EVENTS = 500;

const SYNC_TIMEOUT_MS = 2000;

/** Ignores errors and times out: no command should fail or wait long just to be up to date. */
function bestEffort(work: (signal: AbortSignal) => Promise<unknown>): Promise<unknown> {
  const signal = AbortSignal.timeout(SYNC_TIMEOUT_MS);
  return Promise.race([work(signal).catch(() => {}), once(signal, 'abort')]);
}

/** Sends this host's changes to the other hosts, and loads theirs into the view. */
export class Relay {
  private readonly outbox = new Batcher<RelayItem, void>(LARGEST_SIGNAL, (items) => this.send(items));
  /** For each pool, the number of the latest step that some host is known to have relayed. */
  private readonly relayedSeqs = new Map<string, number>();
  /** The last event read. */
  private position = { runId: '', eventId: 0 };
  private readonly progress = new EventEmitter().setMaxListeners(0);

  private renewing = false;

  constructor(private readonly engine: RelayDependencies) {
    engine.pools.onStep = (id, step) => this.relayStep(id, step);
    engine.workflows.onStart = (workflowId, seq) => this.hint(workflowId, seq);
  }

  /** A workflow has made change `seq` on one of this host's workers. */
  hint(workflowId: string, seq: number): void {
    const { kind, id } = splitWorkflowId(workflowId);
    const broadcast = (): void => {
      this.engine.loader.hint(workflowId, seq);
      void this.outbox.add([{ workflowId, seq }]);
    };
    if (kind === 'pool') setTimeout(() => (this.relayedSeqs.get(id) ?? 0) < seq && broadcast(), STEP_PATIENCE_MS);
    else broadcast();
  }

  /** Resolves once every host can read the changes made here so far. */
  flush(): Promise<unknown> {
    return bestEffort(() => this.outbox.settled());
  }

  /** Resolves once the view shows all that the other hosts have relayed so far. */
  catchUp(): Promise<unknown> {
    const { client, namespace, loader } = this.engine;
    return bestEffort(async (signal) => {
      const request = { namespace, execution: { workflowId: RELAY_ID } };
      const { workflowExecutionInfo: head } = await client.withDeadline(Date.now() + SYNC_TIMEOUT_MS, () =>
        client.workflowService.describeWorkflowExecution(request),
      );
      while (this.position.runId !== head?.execution?.runId || this.position.eventId < Number(head.historyLength))
        await once(this.progress, 'read', { signal });
      await loader.settled();
    });
  }

  /** Reads the relay from the start of `firstRun` on. Reloads the whole view whenever the chain of runs is broken. */
  async follow(firstRun: string | undefined): Promise<void> {
    const { loader, stopping } = this.engine;
    for (let run = firstRun; !stopping.aborted; ) {
      try {
        if (!run) {
          const current = await openRelay(this.engine);
          if (!current) throw new Error('it was started with another key');
          await loader.load();
          run = current;
        }
        run = await this.readRun(run);
      } catch (error) {
        if (!isNotFound(error) && !isTransient(error)) log('could not read the relay', error);
        run = undefined;
        await sleep(1000);
      }
    }
  }

  /** Reads a run to its end. Returns the id of the run that continues it, if any. */
  private async readRun(runId: string): Promise<string | undefined> {
    const { client, namespace, host } = this.engine;
    const request = { namespace, execution: { workflowId: RELAY_ID, runId }, waitNewEvent: true };
    for (let nextPageToken: Uint8Array | undefined; ; ) {
      const page = await client.withDeadline(Date.now() + LONG_POLL_MS, () =>
        client.workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken }),
      );
      const events = page.history?.events ?? [];
      for (const event of events) {
        if (this.applyEvent(event)?.from === host && Number(event.eventId) > MAX_RUN_EVENTS) void this.renew(runId);
      }
      if (events.length > 0) this.position = { runId, eventId: Number(events.at(-1)?.eventId) };
      this.progress.emit('read');
      nextPageToken = page.nextPageToken;
      if (!nextPageToken?.length)
        return events.at(-1)?.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId ?? undefined;
    }
  }

  private applyEvent({
    workflowExecutionSignaledEventAttributes: signal,
  }: temporal.api.history.v1.IHistoryEvent): RelayBatch | undefined {
    const { codec, pools, loader } = this.engine;
    const sealed = signal?.signalName === RELAY_SIGNAL ? signal.input?.payloads?.[0] : undefined;
    const payload = sealed && codec.open(sealed);
    if (!payload) return undefined;
    const received = defaultPayloadConverter.fromPayload<RelayBatch>(payload);
    for (const [id, step] of received.steps) {
      this.markRelayed(id, step);
      if (!pools.applyStep(id, step))
        setTimeout(() => loader.hint(workflowIdOf('pool', id), step.seq), STEP_PATIENCE_MS);
    }
    for (const [workflowId, seq] of received.hints) loader.hint(workflowId, seq);
    return received;
  }

  /** Continues the relay as new. That fails if a signal arrives at the same moment, and is retried on the next. */
  private async renew(runId: string): Promise<void> {
    if (this.renewing) return;
    this.renewing = true;
    await renewRelay(this.engine, runId).catch(() => {});
    this.renewing = false;
  }

  private markRelayed(id: string, { seq }: PoolStep): void {
    this.relayedSeqs.set(id, Math.max(seq, this.relayedSeqs.get(id) ?? 0));
  }

  private relayStep(id: string, step: PoolStep): void {
    if (step.changes.length > LARGEST_STEP) return;
    this.markRelayed(id, step);
    void this.outbox.add([{ pool: id, step }], 1 + step.changes.length);
  }

  private send(items: RelayItem[]): Promise<void> {
    const { workflows, stopping, host } = this.engine;
    const latest = new Map(items.flatMap((item) => ('seq' in item ? [[item.workflowId, item.seq] as const] : [])));
    const steps = items.flatMap((item): RelayBatch['steps'] => ('step' in item ? [[item.pool, item.step]] : []));
    const batch: RelayBatch = { from: host, hints: [...latest], steps };
    // Nothing is lost if the relay has ended: every reader is then about to reload its view.
    return retryUntilDone('tell the other hosts', stopping, () => workflows.signal(RELAY_ID, RELAY_SIGNAL, batch));
  }
}
