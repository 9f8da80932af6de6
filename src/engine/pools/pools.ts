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
/** In a fleet, whoever sent a pool its update passes the step on. The pool is asked only if that takes longer. */
export const STEP_PATIENCE_MS = 250;

/** This daemon's copy of each pool, and the only way to change one. A copy holds nothing that Temporal has not stored. */
export class Pools {
  /** Told of each step that this daemon's commands have caused. */
  onStep?: (id: string, step: PoolStep) => void;
  private readonly copies = new Map<string, { seq: number; line: Line }>();
  /** Steps that have overtaken an earlier one. */
  private readonly early = new Map<string, PoolStep[]>();
  private readonly outboxes = new Map<string, Batcher<PoolCommand, void>>();

  constructor(
    readonly scopes: PoolScopes,
    private readonly workflows: WorkflowClient,
    private readonly view: View,
  ) {}

  /** The id of the pool that this host, or another, means by `name`. */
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

  /** Has the pool apply `commands`, in order with all others from this daemon, and gives the pool after that. */
  async apply(id: string, ...commands: PoolCommand[]): Promise<Line> {
    const outbox = this.outboxes.get(id) ?? new Batcher(LARGEST_BATCH, (batch: PoolCommand[]) => this.send(id, batch));
    this.outboxes.set(id, outbox);
    await outbox.add(commands);
    return this.line(id);
  }

  /** Tells the pools whose settings differ from config.yaml. */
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
    return this.outboxes.get(id)?.settled() ?? Promise.resolve();
  }

  /** Drops the copies of pools that have ended; each slot of each worktree has had one. */
  forgetEnded(now: number): void {
    for (const [id, { seq, line }] of this.copies) {
      // A step's number is its time.
      if (line.used + line.places.length > 0 || seq > now - EMPTY_POOL_MS) continue;
      for (const kept of [this.copies, this.early, this.outboxes]) kept.delete(id);
    }
  }

  /** Fetches what the copy has missed. */
  async catchUp(id: string): Promise<void> {
    const known = this.seqOf(id) ?? -1;
    const answer = await this.workflows.query<PoolStep[] | PoolState>(workflowIdOf('pool', id), SINCE_QUERY, known);
    if (Array.isArray(answer)) for (const step of answer) this.follow(id, step);
    else if (answer.seq > (this.seqOf(id) ?? -1)) {
      this.copies.set(id, { seq: answer.seq, line: new Line(answer.snapshot) });
      this.view.announce({ kind: 'pool', id });
    }
  }

  /** Takes a stored step. False if the copy has missed an earlier one, and must catch up. */
  learn(id: string, step: PoolStep): boolean {
    if (step.from === 0 && step.seq > (this.seqOf(id) ?? 0))
      this.copies.set(id, { seq: 0, line: Line.empty(step.settings) });
    const steps = [...(this.early.get(id) ?? []), step].sort((a, b) => a.seq - b.seq);
    for (const next of steps) this.follow(id, next);
    this.early.set(id, steps.filter(({ seq }) => seq > (this.seqOf(id) ?? 0)).slice(-LARGEST_BATCH));
    return (this.seqOf(id) ?? -1) >= step.seq;
  }

  /** A pool ends by itself only after a day with no ticket. Any other was terminated, and goes on from the copy. */
  private firstState(id: string): PoolState {
    const { seq = 0, line } = this.copies.get(id) ?? {};
    if (line?.all().length && seq > Date.now() - EMPTY_POOL_MS) return { seq, snapshot: line.snapshot() };
    return { seq: 0, snapshot: Line.empty(this.scopes.settingsOf(id)).snapshot() };
  }

  private async send(id: string, commands: PoolCommand[]): Promise<void> {
    const batch: PoolBatch = { commands, settings: this.scopes.governs(id) ? this.scopes.settingsOf(id) : undefined };
    const step = await this.workflows.update<PoolStep>('pool', id, APPLY_UPDATE, batch, {
      input: () => this.firstState(id),
      taskQueue: this.scopes.queueOf(id),
    });
    this.onStep?.(id, step);
    if (this.learn(id, step)) return;
    const arrived = (): true | undefined => (this.seqOf(id) ?? -1) >= step.seq || undefined;
    const patience = {
      signal: new AbortController().signal,
      deadline: Date.now() + (this.onStep ? STEP_PATIENCE_MS : 0),
    };
    if (!(await this.view.until([workflowIdOf('pool', id)], arrived, patience))) await this.catchUp(id);
  }

  private follow(id: string, { from, seq, settings, changes }: PoolStep): void {
    const copy = this.copies.get(id);
    if (copy?.seq !== from) return;
    copy.seq = seq;
    copy.line.settings = settings;
    for (const change of changes) copy.line.apply(change);
    this.view.announce({ kind: 'pool', id });
  }
}
