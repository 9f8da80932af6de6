import { CancellationScope } from '@temporalio/workflow';
import type { Lease } from '../../domain/lease/lease';
import { NUDGE } from '../../domain/requests';
import type { NewEvent } from '../../domain/task/events';
import { statusOf, type TaskState } from '../../domain/task/state';
import type { Action, Choice, Task, TaskPriority, Waiting } from '../../domain/task/task';
import { addEvent, updateTimeline } from '../../domain/task/timeline';
import { clip, oneLine } from '../../domain/text';
import { failureOf } from '../common/activities';
import { replaysFirstRelease } from '../common/first-release';
import type { PollerWatch } from '../common/poller-watch';
import { Publisher, type RecordWatch, type UiLabel } from '../common/publisher';
import { onSignal, settledFlag, waitUntil } from '../common/signals';
import { FirstRelease } from './first-release';

/** An operator's `cancel`, `park` or note. It is thrown from whichever wait the task is in. */
export class Interruption extends Error {
  constructor(
    readonly kind: 'close' | 'park' | 'note',
    readonly by: string,
    readonly action?: Pick<Action, 'reason' | 'until' | 'cause'>,
  ) {
    super(kind);
  }
}

export interface ActionAnswer {
  choice: Choice;
  by: string;
  note?: string;
}

function labelOf({ title, status, round, max_rounds, waiting, action, host }: Task): UiLabel {
  const stop =
    action?.type ?? (waiting && `waiting: ${waiting.reason}${waiting.until ? ` until ${waiting.until}` : ''}`);
  const summary = [oneLine(title, 80), status, `round ${round} of ${max_rounds}`, stop].filter(Boolean).join(' · ');
  return { summary, status, waiting: waiting?.reason, host };
}

/** A running task: its stored state, and what lasts only as long as one step. */
export class TaskContext {
  readonly task: Task;
  readonly publisher: Publisher<Task>;
  interruption?: Interruption;
  answer?: ActionAnswer;
  /** Whether the running agent can hear a note within its turn; unknown until it has started. */
  agentHasMailbox?: boolean;
  /** Its last stage is over, and only the clearing up is left. */
  isEnding = false;
  readonly firstRelease: FirstRelease;
  /** The watch on its pull request, while one is open. */
  pullRequest?: PollerWatch;
  /** Counts reasons to check again: nudges from pools and accounts, and operators' `swap` and `resume`. */
  nudges = 0;
  /** `maybe`: an earlier run of this workflow may have left a ticket. */
  slot: 'none' | 'maybe' | 'asked' | 'held';
  /** The priority with which it got in line. */
  slotPriority?: TaskPriority;
  /** Whether the worktree or the branch may have changed since the last commit, other than by the developer. */
  mayHaveEdits = true;
  /** Set while the task uses its stack; it matches once that is taken away. */
  stackLoss?: RecordWatch<Lease>;
  /** Accounts at which the task may be listed as waiting or probing. */
  readonly gates = new Set<string>();

  constructor(readonly state: TaskState) {
    this.task = state.task;
    this.slot = state.started ? 'maybe' : 'none';
    this.publisher = new Publisher(() => this.task, labelOf, ['body', 'accept', 'plan', 'summary', 'notes', 'reviews']);
    onSignal(NUDGE, () => void this.nudges++);
    this.firstRelease = new FirstRelease(state);
    if (state.closedBy) this.interruption = new Interruption('close', state.closedBy);
    state.closedBy = undefined;
  }

  publish(): void {
    this.task.status = statusOf(this.state);
    updateTimeline(this.state, Date.now());
    this.publisher.publish();
  }

  /** Records and publishes an event. */
  event(event: NewEvent): void {
    addEvent(this.task, event);
    this.publish();
  }

  /** A `catch` handler for an optional step: it records the failure in the timeline as an event of this type. */
  recordFailure(type: 'cleanup_failed' | 'work_not_committed'): (error: unknown) => undefined {
    return (error) => void addEvent(this.task, { type, reason: clip(failureOf(error).message, 300) });
  }

  throwIfInterrupted(): void {
    if (this.interruption) throw this.interruption;
  }

  /** Waits for `ready` or the deadline, and returns whether `ready` held. Throws if an operator interrupts. */
  async until(ready: () => boolean, deadline?: number, summary?: string): Promise<boolean> {
    this.firstRelease.forgetGates();
    await waitUntil(() => this.interruption !== undefined || ready(), deadline, summary);
    this.throwIfInterrupted();
    return ready();
  }

  /** Like `until`, and publishes `waiting` in the task's record meanwhile. */
  async wait(waiting: Waiting, ready: () => boolean, deadline?: number): Promise<boolean> {
    this.task.waiting = waiting;
    this.publish();
    try {
      return await this.until(ready, deadline, waiting.reason);
    } finally {
      this.task.waiting = null;
      this.task.capGenerations = undefined;
      this.task.candidates = undefined;
    }
  }

  /**
   * The result of a long activity, unless it is known `early` or an operator interrupts first. The activity is then
   * left to end by itself.
   */
  async unlessInterrupted<T>(work: Promise<T>, early: () => T | undefined = () => undefined): Promise<T> {
    const hasSettled = settledFlag(work);
    await this.until(() => hasSettled() || early() !== undefined);
    return early() ?? work;
  }

  /** Starts an activity, which is cancelled and not awaited if an operator interrupts. */
  interruptible<T>(start: () => Promise<T>): Promise<T> {
    if (replaysFirstRelease()) return start();
    if (this.interruption) return Promise.reject(this.interruption);
    const scope = new CancellationScope();
    return this.unlessInterrupted(scope.run(start)).finally(() => scope.cancel());
  }

  /** Ends the effect of a `resume`, which lets only the run that comes next pass a cap. */
  consumeResume(): void {
    if (!replaysFirstRelease() && !this.state.pendingResume?.isForAgent) this.state.pendingResume = undefined;
  }
}
