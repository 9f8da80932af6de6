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
const LANE_TIMEOUT_MS = 5000;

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

/** Starts, signals, queries and updates workflows. Every call is safe to repeat. */
export class WorkflowClient {
  /** Called when a workflow is started with a first record, which the workflow itself does not publish. */
  onStart?: (workflowId: string, seq: number) => void;
  /** When Temporal last answered an update. */
  private updatedAt = 0;
  private pacedCount = 0;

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

  /** Like `signal`, but does nothing if the workflow has ended. */
  async signalIfOpen(workflowId: string, name: string, payload: unknown): Promise<void> {
    await this.signal(workflowId, name, payload).catch((error) => isNotFound(error) || Promise.reject(error));
  }

  /**
   * Limits the concurrency of sends that may go to many workflows at once. Each lane waits for its workflow to react,
   * since a thousand queued workflow tasks would delay every other command. `send` returns the record that the workflow
   * will replace.
   */
  sendPaced(workflowId: string, stop: AbortSignal, send: () => Promise<ViewEntry | undefined>): Promise<unknown> {
    const lane = `${this.taskQueue} lane ${this.pacedCount++ % LANES}`;
    const sent = inTurn(lane, async () => {
      stop.throwIfAborted();
      return send();
    });
    inTurn(lane, async () => this.untilChanged(workflowId, await sent, stop, LANE_TIMEOUT_MS)).catch(() => {});
    return sent;
  }

  /** `signal` through `sendPaced`. */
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
   * Sends an update, starting the workflow with `start.input` if it is not running. A host's updates to one workflow
   * are serialized: Temporal accepts ten at once, and retries of the rejected ones would swamp the server.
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
    const requestedAt = Date.now();
    return inTurn(`${this.taskQueue} updates ${workflowId}`, async () => {
      // Time out from the last answer: a moving queue is no outage, and in an outage all queued calls fail together.
      const answer = await this.call(attempt, { silentSince: Math.max(requestedAt, this.updatedAt) });
      this.updatedAt = Date.now();
      return answer;
    });
  }

  /**
   * Sends an operator's signal and waits for its verdict, throwing a refusal. After `until`, returns without a verdict
   * once the signal is stored.
   */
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
      // Resend periodically: only a failed signal shows that the workflow ended without a verdict.
      if (Date.now() >= resendAt) [ended, resendAt] = [await send(), Date.now() + RESEND_MS];
      const seen = this.view.byWorkflowId(workflowId);
      const verdictQuery = this.query<RequestVerdict | undefined>(workflowId, VERDICT_QUERY, payload.request);
      const verdict = await Promise.race([...late, verdictQuery]);
      if (verdict === 'late') return;
      if (verdict?.refusal) throw LaybyError.from(verdict.refusal);
      if (verdict) return;
      if (ended) throw new LaybyError('not_allowed', `The ${kind} ${id} has finished.`, { code: 'FINISHED' });
      // A verdict that takes a while mostly comes with a new record.
      await this.untilChanged(workflowId, seen, stop, pause);
    }
  }

  /** Resolves when the workflow's record is no longer `seen`, or after `ms`. */
  untilChanged(workflowId: string, seen: ViewEntry | undefined, stop: AbortSignal, ms: number): Promise<unknown> {
    const differs = (): true | undefined => this.view.byWorkflowId(workflowId) !== seen || undefined;
    return this.view.until([workflowId], differs, { signal: stop, deadline: Date.now() + ms });
  }

  /** Retries through a short outage. A long one throws `unreachable` (exit code 5). */
  async call<T>(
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
