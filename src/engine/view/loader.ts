import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import pLimit from 'p-limit';
import { FIELD_PREFIX, type Kind, type RecordMemo, splitWorkflowId } from '../../domain/records';
import { upgradeWait } from '../../domain/upgrades';
import { inTurn } from '../../system/in-turn';
import type { Pools } from '../pools/pools';
import { isNotFound, retryUntilDone } from '../temporal/errors';
import type { View, ViewEntry } from './view';

const READS_AT_ONCE = 16;
/** The embedded server does nothing else while it reads a page, and on a busy machine a large one never arrives. */
export const PAGE_SIZE = 100;

/** Fills the view from Temporal: all of it at the start, then each record that a workflow hints at. */
export class ViewLoader {
  private resolveLoaded = (): void => {};
  /** Resolves once the view is loaded. Until then, a record may exist without being in the view. */
  readonly loaded = new Promise<void>((resolve) => {
    this.resolveLoaded = resolve;
  });
  /** When the newest workflow that was listed had started. */
  newestStart = 0;
  private readonly hintedSeqs = new Map<string, number>();
  private readonly pendingReads = new Set<Promise<void>>();

  constructor(
    private readonly client: Client,
    private readonly view: View,
    private readonly pools: Pools,
    private readonly stopping: AbortSignal,
  ) {}

  /** Reads the workflows that a visibility query finds; by default, all. */
  async load(query = "ExecutionStatus != 'ContinuedAsNew'"): Promise<void> {
    const open: string[] = [];
    for await (const info of this.client.workflow.list({ query, pageSize: PAGE_SIZE })) {
      this.newestStart = Math.max(this.newestStart, info.startTime.getTime());
      // The listing lags, which matters only for a workflow that can still change.
      if (info.status.name === 'RUNNING') open.push(info.workflowId);
      else this.putInView(info);
    }
    await pLimit(READS_AT_ONCE).map(open, (id) => this.readNowOrLater(id));
    this.resolveLoaded();
  }

  /** One workflow that does not answer must not keep the daemon from serving the others. */
  private async readNowOrLater(workflowId: string): Promise<void> {
    const read = (): Promise<unknown> => this.read(workflowId);
    await read().catch(() => void retryUntilDone(`read ${workflowId}`, this.stopping, read));
  }

  /** Reads one workflow's stored record. Returns whether a workflow task is pending, which may change it. */
  async read(workflowId: string): Promise<boolean> {
    const { kind, id } = splitWorkflowId(workflowId);
    try {
      if (kind === 'pool') {
        if (this.pools.scopes.governs(id)) await this.pools.catchUp(id);
        // Not awaited: only the pool's host can answer, and it may be offline. All is reloaded when it returns.
        else void inTurn(workflowId, () => this.pools.catchUp(id)).catch(() => {});
        return false;
      }
      const description = await this.client.workflow.getHandle(workflowId).describe();
      this.putInView(description);
      return Boolean(description.raw.pendingWorkflowTask);
    } catch (error) {
      if (!isNotFound(error)) throw error;
      if (this.view.byWorkflowId(workflowId)?.open === false) this.view.remove(kind as Kind, id);
      return false;
    }
  }

  /** Reports that the workflow has made change `seq`, which Temporal has yet to store and may never store. */
  hint(workflowId: string, seq: number): void {
    const earlier = this.hintedSeqs.get(workflowId);
    this.hintedSeqs.set(workflowId, Math.max(seq, earlier ?? 0));
    if (earlier !== undefined) return;
    const done = retryUntilDone(`read ${workflowId}`, this.stopping, () => this.readUntilCurrent(workflowId));
    this.pendingReads.add(done);
    void done.then(() => this.pendingReads.delete(done));
  }

  /** Resolves once the records of all hints so far have been read. */
  settled(): Promise<unknown> {
    return Promise.all(this.pendingReads);
  }

  private async readUntilCurrent(workflowId: string): Promise<void> {
    const { kind, id } = splitWorkflowId(workflowId);
    const behind = (): boolean =>
      ((kind === 'pool' ? this.pools.seqOf(id) : this.view.byWorkflowId(workflowId)?.seq) ?? 0) <
      (this.hintedSeqs.get(workflowId) ?? 0);
    for (let pause = 10; !this.stopping.aborted; pause = Math.min(pause * 1.5, 200)) {
      // A pool's change usually arrives by itself, as the answer to this daemon's update.
      await (kind === 'pool' ? this.pools.settled(id) : sleep(pause));
      const hintedSeq = this.hintedSeqs.get(workflowId);
      const busy = behind() && (await this.read(workflowId));
      if (!behind() || (!busy && hintedSeq === this.hintedSeqs.get(workflowId))) break;
    }
    this.hintedSeqs.delete(workflowId);
  }

  private putInView({ workflowId, memo = {}, status }: Omit<WorkflowExecutionInfo, 'raw'>): void {
    const record = memo.record as RecordMemo | undefined;
    if (!record) return;
    const separateFields = Object.entries(memo)
      .filter(([key]) => key.startsWith(FIELD_PREFIX))
      .map(([key, wrapped]) => [key.slice(FIELD_PREFIX.length), (wrapped as unknown[])[0]]);
    const value = { ...record.value, ...Object.fromEntries(separateFields) };
    this.view.put({
      ...splitWorkflowId(workflowId),
      seq: record.seq,
      value: workflowId.startsWith('wait/') ? upgradeWait(value) : value,
      watches: record.watches ?? [],
      open: status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW',
    } as ViewEntry);
  }
}
