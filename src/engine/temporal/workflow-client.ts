import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WithStartWorkflowOperation, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { LaybyError } from '../../domain/errors';
import { type Kind, type RecordMemo, type Records, workflowIdOf } from '../../domain/records';
import { type RequestSender, type RequestVerdict, VERDICT_QUERY } from '../../domain/requests';
import { escapeMarkdown } from '../../domain/text';
import { inTurn } from '../../system/in-turn';
import type { View, ViewEntry } from '../view/view';
import { isNotFound, isTransient } from './errors';

// A workflow task that a killed worker held is given to the next one after this long.
export const WORKFLOW_TASK_TIMEOUT = '5s';
const CALL_DEADLINE_MS = 20_000;
// A query that a frozen worker has taken never times out by itself.
const QUERY_ATTEMPT_MS = 6500;
const RESEND_MS = 500;
const LANES = 16;
const LANE_PATIENCE_MS = 5000;

export interface StartOptions<K extends Kind> {
  /** The first record, so that the workflow can be listed before it has run. */
  record?: Records[K];
  /** Start again under the id of an ended workflow whose record had this number. */
  afterSeq?: number;
  /** With `afterSeq`: a run that is still open is terminated in the same step. */
  replace?: boolean;
  /** This host's queue by default. */
  taskQueue?: string;
  /** One line for the Temporal UI. */
  summary?: string;
}

/** The ways in which the daemon starts and steers workflows. Each can be repeated safely. */
export class WorkflowClient {
  /** Told of a first record, which no workflow publishes. */
  onStart?: (workflowId: string, seq: number) => void;
  /** When Temporal last answered an update. */
  private updatedAt = 0;
  private paced = 0;

  constructor(
    private readonly client: Client,
    private readonly taskQueue: string,
    private readonly view: View,
  ) {}

  /** False if that id was already started. */
  async start<K extends Kind>(kind: K, id: string, input: unknown, options: StartOptions<K> = {}): Promise<boolean> {
    const { record, afterSeq, taskQueue = this.taskQueue, summary } = options;
    const seq = (afterSeq ?? 0) + 1;
    try {
      await this.call(() =>
        this.client.workflow.start(kind, {
          workflowId: workflowIdOf(kind, id),
          args: [input],
          taskQueue,
          workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
          workflowIdReusePolicy: afterSeq === undefined ? 'REJECT_DUPLICATE' : 'ALLOW_DUPLICATE',
          workflowIdConflictPolicy: options.replace ? 'TERMINATE_EXISTING' : undefined,
          memo: record && { record: { seq, value: record } satisfies RecordMemo },
          staticSummary: summary && escapeMarkdown(summary),
          requestEagerStart: taskQueue === this.taskQueue,
        }),
      );
      if (record) this.view.put({ kind, id, seq, value: record, watches: [], open: true });
      if (record) this.onStart?.(workflowIdOf(kind, id), seq);
      return true;
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
      throw error;
    }
  }

  /** Throws an error for which `isNotFound` holds if the workflow has ended. */
  signal(workflowId: string, name: string, payload: unknown): Promise<void> {
    return this.call(() => this.client.workflow.getHandle(workflowId).signal(name, payload));
  }

  /** `signal`, for news that a workflow which has ended no longer needs. */
  async signalIfOpen(workflowId: string, name: string, payload: unknown): Promise<void> {
    await this.signal(workflowId, name, payload).catch((error) => isNotFound(error) || Promise.reject(error));
  }

  /**
   * Sends what may go to a crowd at once, a few at a time. Each lane then waits for its workflow to act: with a
   * thousand workflow tasks in its queue, Temporal would keep every other command waiting behind them.
   * `send` gives the record that the workflow will replace.
   */
  sendPaced(workflowId: string, stop: AbortSignal, send: () => Promise<ViewEntry | undefined>): Promise<unknown> {
    const lane = `${this.taskQueue} lane ${this.paced++ % LANES}`;
    const sent = inTurn(lane, async () => {
      stop.throwIfAborted();
      return send();
    });
    inTurn(lane, async () => this.untilChanged(workflowId, await sent, stop, LANE_PATIENCE_MS)).catch(() => {});
    return sent;
  }

  /** `signal`, at that pace. */
  async signalPaced(workflowId: string, name: string, payload: unknown, stop: AbortSignal): Promise<void> {
    await this.sendPaced(workflowId, stop, async () => {
      const seen = this.view.byWorkflowId(workflowId);
      await this.signal(workflowId, name, payload);
      return seen;
    });
  }

  query<T>(workflowId: string, name: string, ...args: unknown[]): Promise<T> {
    const handle = this.client.workflow.getHandle(workflowId);
    return this.call(() => handle.query<T, unknown[]>(name, ...args), { attemptMs: QUERY_ATTEMPT_MS });
  }

  /**
   * Sends an update to a workflow that is started with `start.input` if it does not run. A host's updates to one
   * workflow take turns: Temporal takes ten at once, and a crowd that is refused and tries again swamps the server.
   */
  update<T>(
    kind: Kind | 'pool',
    id: string,
    name: string,
    payload: unknown,
    start: { input: () => unknown; taskQueue: string },
  ): Promise<T> {
    const workflowId = workflowIdOf(kind, id);
    const attempt = async (): Promise<T> => {
      try {
        return await this.client.workflow.getHandle(workflowId).executeUpdate<T, [unknown]>(name, { args: [payload] });
      } catch (error) {
        if (!isNotFound(error)) throw error;
      }
      const startWorkflowOperation = new WithStartWorkflowOperation(kind, {
        workflowId,
        args: [start.input()],
        taskQueue: start.taskQueue,
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
        workflowIdConflictPolicy: 'USE_EXISTING',
      });
      return (await this.client.workflow.executeUpdateWithStart(name, {
        args: [payload],
        startWorkflowOperation,
      })) as T;
    };
    const askedAt = Date.now();
    return inTurn(`${this.taskQueue} updates ${workflowId}`, async () => {
      // A line that moves is no outage, and in an outage those in line do not each wait one out.
      const answer = await this.call(attempt, { silentSince: Math.max(askedAt, this.updatedAt) });
      this.updatedAt = Date.now();
      return answer;
    });
  }

  /** Sends an operator's signal and waits for its verdict; a refusal is thrown. At `until`, it is enough that it is stored. */
  async request(
    kind: Kind,
    id: string,
    name: string,
    payload: RequestSender,
    stop: AbortSignal,
    until?: number,
  ): Promise<void> {
    const workflowId = workflowIdOf(kind, id);
    const send = (): Promise<boolean> =>
      this.signal(workflowId, name, payload).then(
        () => false,
        (error) => isNotFound(error) || Promise.reject(error),
      );
    let [ended, resendAt] = [await send(), Date.now() + RESEND_MS];
    const late = until === undefined ? [] : [sleep(until - Date.now(), 'late' as const, { ref: false })];
    for (let pause = 5; ; pause = Math.min(pause * 2, RESEND_MS)) {
      // Sent again now and then, since only that shows that the workflow ended without a verdict.
      if (Date.now() >= resendAt) [ended, resendAt] = [await send(), Date.now() + RESEND_MS];
      const seen = this.view.byWorkflowId(workflowId);
      const asking = this.query<RequestVerdict | undefined>(workflowId, VERDICT_QUERY, payload.request);
      const verdict = await Promise.race([...late, asking]);
      if (verdict === 'late') return;
      if (verdict?.refusal) throw LaybyError.from(verdict.refusal);
      if (verdict) return;
      if (ended) throw new LaybyError('not_allowed', `The ${kind} ${id} has finished.`, { code: 'FINISHED' });
      // A verdict that takes a while mostly comes with a new record.
      await this.untilChanged(workflowId, seen, stop, pause);
    }
  }

  /** Settles when the workflow's record is no longer `seen`, or after `ms`. */
  untilChanged(workflowId: string, seen: ViewEntry | undefined, stop: AbortSignal, ms: number): Promise<unknown> {
    const differs = (): true | undefined => this.view.byWorkflowId(workflowId) !== seen || undefined;
    return this.view.until([workflowId], differs, { signal: stop, deadline: Date.now() + ms });
  }

  /** Rides out a short outage, and turns a long one into exit 5. */
  private async call<T>(
    attempt: () => Promise<T>,
    { attemptMs = CALL_DEADLINE_MS, silentSince = Date.now() } = {},
  ): Promise<T> {
    const deadline = silentSince + CALL_DEADLINE_MS;
    // Callers that hammer a busy server slow the replay that they are waiting for.
    for (let pause = 25; ; pause = Math.min(pause * 1.5, 400)) {
      try {
        return await this.client.withDeadline(Math.min(deadline, Date.now() + attemptMs), attempt);
      } catch (error) {
        if (!isTransient(error)) throw error;
        if (Date.now() + 500 < deadline) await sleep(pause);
        else throw new LaybyError('unreachable', 'Temporal did not answer in 20 s.', { recovery: 'layby doctor' });
      }
    }
  }
}
