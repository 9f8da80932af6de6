import { defineUpdate, setHandler } from '@temporalio/workflow';
import type { GateNews, WithNews } from '../../domain/gate-news';
import type { Lease } from '../../domain/lease';
import type { Action, Choice, Task, Waiting } from '../../domain/task';
import { addEvent, markTime } from '../../domain/task-ledger';
import { RUN_ENDED, type RunEnded, statusOf, type TaskState } from '../../domain/task-state';
import { oneLine } from '../../domain/text';
import type { Following } from '../kit/following';
import { type Label, Publisher, type Watching } from '../kit/publisher';
import { NUDGE, onSignal, waitUntil } from '../kit/signals';

/** An operator's `cancel` or `park`. It is thrown from whichever wait the task is in. */
export class Interruption extends Error {
  constructor(
    readonly kind: 'close' | 'park',
    readonly by: string,
    readonly action?: Pick<Action, 'reason' | 'until'>,
  ) {
    super(kind);
  }
}

export interface Answer {
  choice: Choice;
  by: string;
  note?: string;
}

function labelOf({ title, status, round, max_rounds, waiting, action, host }: Task): Label {
  const stop =
    action?.type ?? (waiting && `waiting: ${waiting.reason}${waiting.until ? ` until ${waiting.until}` : ''}`);
  const summary = [oneLine(title, 80), status, `round ${round} of ${max_rounds}`, stop].filter(Boolean).join(' · ');
  return { summary, status, waiting: waiting?.reason, host };
}

/** A running task: its stored state, and what lasts only as long as one step. */
export class Job {
  readonly task: Task;
  readonly publisher: Publisher<Task>;
  interruption?: Interruption;
  answer?: Answer;
  /** The last run's end, if it came by update. */
  ended?: RunEnded;
  /** Good until the task next waits, or tells an account something. */
  gateNews?: GateNews;
  /** The news of its pull request, while one is open. */
  pullRequest?: Following;
  /** Counts reasons to look again: nudges from pools and accounts, and operators' `swap` and `resume`. */
  nudges = 0;
  /** `maybe`: an earlier run of this workflow may have left a ticket. */
  slot: 'none' | 'maybe' | 'asked' | 'held';
  /** Set while the task uses its stack; it matches once that is taken away. */
  stackLoss?: Watching<Lease>;
  /** Accounts at which the task may be listed as waiting or probing. */
  readonly gates = new Set<string>();

  constructor(readonly state: TaskState) {
    this.task = state.task;
    this.slot = state.started ? 'maybe' : 'none';
    this.publisher = new Publisher(() => this.task, labelOf, ['body', 'accept', 'plan', 'summary', 'reviews']);
    onSignal(NUDGE, () => void this.nudges++);
    setHandler(defineUpdate<void, [RunEnded | undefined]>(RUN_ENDED), (ended) => {
      if (ended && ended.run === this.task.running?.run) this.ended = this.hear(ended);
    });
  }

  publish(): void {
    this.task.status = statusOf(this.state);
    markTime(this.state, Date.now());
    this.publisher.publish();
  }

  /** Records and publishes an event. */
  event(type: string, details?: object): void {
    addEvent(this.task, type, details);
    this.publish();
  }

  /** Keeps the newest news of the gates. A replay may bring two results in another order. */
  hear<T extends WithNews>(result: T): T {
    if (result.news && result.news.at > (this.gateNews?.at ?? 0)) this.gateNews = result.news;
    return result;
  }

  throwIfInterrupted(): void {
    if (this.interruption) throw this.interruption;
  }

  /** Waits for `ready` or the deadline, and says whether `ready` held. Throws if an operator breaks in. */
  async until(ready: () => boolean, deadline?: number, summary?: string): Promise<boolean> {
    this.gateNews = undefined;
    await waitUntil(() => this.interruption !== undefined || ready(), deadline, summary);
    this.throwIfInterrupted();
    return ready();
  }

  /** `until`, shown as a wait. */
  async wait(waiting: Waiting, ready: () => boolean, deadline?: number): Promise<boolean> {
    this.task.waiting = waiting;
    this.publish();
    try {
      return await this.until(ready, deadline, waiting.reason);
    } finally {
      this.task.waiting = null;
    }
  }

  /**
   * The result of a long activity, unless it is known `early` or an operator breaks in first. The activity is then
   * left to end by itself.
   */
  async unlessInterrupted<T>(work: Promise<T>, early: () => T | undefined = () => undefined): Promise<T> {
    let settled = false;
    const settle = (): void => {
      settled = true;
    };
    work.then(settle, settle);
    await this.until(() => settled || early() !== undefined);
    return early() ?? work;
  }
}
