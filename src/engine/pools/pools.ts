import { lastValidConfig } from '../../config/home-config';
import { Line } from '../../domain/pool/line';
import {
  APPLY_UPDATE,
  EMPTY_POOL_MS,
  type PoolBatch,
  type PoolState,
  type PoolStep,
  SINCE_QUERY,
} from '../../domain/pool/messages';
import type { PoolCommand } from '../../domain/pool/ticket';
import { workflowIdOf } from '../../domain/records';
import { Batcher } from '../../system/batcher';
import type { WorkflowClient } from '../temporal/workflow-client';
import type { View } from '../view/view';
import type { PoolScopes } from './scopes';

const LARGEST_BATCH = 500;
/**
 * In a fleet, the host that updates a pool relays the step. The pool is queried only if that takes longer than this.
 */
export const STEP_PATIENCE_MS = 250;

/** This daemon's copy of each pool, and the only way to change one. A copy holds only what Temporal has stored. */
export class Pools {
  /** Called for each step that this daemon's commands cause. */
  onStep?: (id: string, step: PoolStep) => void;
  private readonly copies = new Map<string, { seq: number; line: Line }>();
  /** Steps that arrived before an earlier one. */
  private readonly outOfOrder = new Map<string, PoolStep[]>();
  private readonly batchers = new Map<string, Batcher<PoolCommand, void>>();

  constructor(
    readonly scopes: PoolScopes,
    private readonly workflows: WorkflowClient,
    private readonly view: View,
  ) {}

  /** The id of the pool that `name` refers to on `host` (by default, this host). */
  idOf(name: string, host?: string): string {
    return this.scopes.idOf(name, host);
  }

  ids(): string[] {
    return [...this.copies.keys()];
  }

  /** The pool as last stored; empty if it was never used. Read it again after each `await`. */
  line(id: string): Line {
    return this.copies.get(id)?.line ?? Line.empty(this.scopes.settingsOf(id));
  }

  seqOf(id: string): number | undefined {
    return this.copies.get(id)?.seq;
  }

  /** Applies `commands`, in order with all others from this daemon, and returns the updated pool. */
  async apply(id: string, ...commands: PoolCommand[]): Promise<Line> {
    const batcher = this.batchers.get(id) ?? new Batcher(LARGEST_BATCH, (batch: PoolCommand[]) => this.send(id, batch));
    this.batchers.set(id, batcher);
    await batcher.add(commands);
    return this.line(id);
  }

  /** Updates the pools whose settings differ from config.yaml. */
  async reconfigure(): Promise<void> {
    // Read once: this runs before every operation, over every pool that was ever used.
    const config = lastValidConfig();
    const outdated = this.ids().filter(
      (id) =>
        this.scopes.governs(id) &&
        JSON.stringify(this.line(id).settings) !== JSON.stringify(this.scopes.settingsOf(id, config)),
    );
    await Promise.all(outdated.map((id) => this.apply(id)));
  }

  settled(id: string): Promise<unknown> {
    return this.batchers.get(id)?.settled() ?? Promise.resolve();
  }

  /** Drops the copies of ended pools, which pile up: there is one for each slot of each worktree. */
  forgetEnded(now: number): void {
    for (const [id, { seq, line }] of this.copies) {
      // `seq` is a timestamp.
      if (line.used + line.places.length > 0 || seq > now - EMPTY_POOL_MS) continue;
      for (const map of [this.copies, this.outOfOrder, this.batchers]) map.delete(id);
    }
  }

  /** Fetches what the copy has missed. */
  async catchUp(id: string): Promise<void> {
    const known = this.seqOf(id) ?? -1;
    const answer = await this.workflows.query<PoolStep[] | PoolState>(workflowIdOf('pool', id), SINCE_QUERY, known);
    if (Array.isArray(answer)) for (const step of answer) this.applyIfNext(id, step);
    else if (answer.seq > (this.seqOf(id) ?? -1)) {
      this.copies.set(id, { seq: answer.seq, line: new Line(answer.snapshot) });
      this.view.announce({ kind: 'pool', id });
    }
  }

  /** Applies a stored step. Returns false if the copy has missed an earlier one and must catch up. */
  applyStep(id: string, step: PoolStep): boolean {
    if (step.from === 0 && step.seq > (this.seqOf(id) ?? 0))
      this.copies.set(id, { seq: 0, line: Line.empty(step.settings) });
    const steps = [...(this.outOfOrder.get(id) ?? []), step].sort((a, b) => a.seq - b.seq);
    for (const next of steps) this.applyIfNext(id, next);
    this.outOfOrder.set(id, steps.filter(({ seq }) => seq > (this.seqOf(id) ?? 0)).slice(-LARGEST_BATCH));
    return (this.seqOf(id) ?? -1) >= step.seq;
  }

  /** A pool ends by itself only after a day with no ticket. Otherwise it was terminated, and restarts from the copy. */
  private initialState(id: string): PoolState {
    const { seq = 0, line } = this.copies.get(id) ?? {};
    if (line?.all().length && seq > Date.now() - EMPTY_POOL_MS) return { seq, snapshot: line.snapshot() };
    return { seq: 0, snapshot: Line.empty(this.scopes.settingsOf(id)).snapshot() };
  }

  private async send(id: string, commands: PoolCommand[]): Promise<void> {
    const batch: PoolBatch = { commands, settings: this.scopes.governs(id) ? this.scopes.settingsOf(id) : undefined };
    const step = await this.workflows.update<PoolStep>('pool', id, APPLY_UPDATE, batch, {
      input: () => this.initialState(id),
      taskQueue: this.scopes.queueOf(id),
    });
    this.onStep?.(id, step);
    if (this.applyStep(id, step)) return;
    const arrived = (): true | undefined => (this.seqOf(id) ?? -1) >= step.seq || undefined;
    const waitOptions = {
      signal: new AbortController().signal,
      deadline: Date.now() + (this.onStep ? STEP_PATIENCE_MS : 0),
    };
    if (!(await this.view.until([workflowIdOf('pool', id)], arrived, waitOptions))) await this.catchUp(id);
  }

  private applyIfNext(id: string, { from, seq, settings, changes }: PoolStep): void {
    const copy = this.copies.get(id);
    if (copy?.seq !== from) return;
    copy.seq = seq;
    copy.line.settings = settings;
    for (const change of changes) copy.line.apply(change);
    this.view.announce({ kind: 'pool', id });
  }
}
