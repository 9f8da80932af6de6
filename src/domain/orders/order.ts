// Standing orders: schedules and intakes, which add tasks while nobody is there.
import type { Notice } from '../notices';
import type { PollTarget } from '../remote/poller';
import { shellQuote } from '../text';

export type OrderKind = 'schedule' | 'intake';

export interface Order {
  id: string;
  /** The request that made it. */
  request: string;
  host: string;
  repo: string;
  git_dir: string;
  created_at: string;
  /** Why it cannot add tasks, and since when. */
  problem: { message: string; at: string } | null;
}

/** What came of a firing. One that is skipped names the task that was still open. */
export interface Firing {
  at: string;
  result: 'added' | 'skipped' | 'failed';
  task_id?: string;
}

export interface Schedule extends Order {
  name: string;
  title: string;
  cron: string;
  /** Set if `TZ` was; otherwise it follows the machine's zone. */
  zone?: string;
  /** The time of a firing that has not been acted on yet. */
  due: number | null;
  /** When the latest firing arrived. */
  firedAt: number;
  last: Firing | null;
}

export interface ScheduleReport extends Omit<Schedule, 'request' | 'git_dir' | 'due' | 'firedAt'> {
  paused: boolean;
  next_run: string | null;
}

export interface Intake extends Order {
  label: string;
  /** The key of the one Linear team whose issues count. */
  team?: string;
  source: PollTarget['source'];
  max_open: number;
  /** Labelled issues that do not count. Each is looked at again once it changes. */
  /** With `task`, only until that task ends. */
  ignored: { key: string; updated: string; reason: string; task?: string }[];
  /** Open tasks that were parked because their issue was withdrawn. A person may have resumed them since. */
  parked: string[];
}

export interface IntakeReport
  extends Pick<Intake, 'id' | 'label' | 'team' | 'repo' | 'max_open' | 'problem' | 'created_at'> {
  tracker: Intake['source']['service'];
  /** The GitHub repository or the Linear workspace. */
  from: string;
  open_tasks: string[];
  /** Labelled issues that have no task yet. */
  waiting: string[];
  ignored: { key: string; reason: string }[];
}

export interface OrderRequests {
  /** `settles` is the `due` that has been acted on. */
  note: { fields: Partial<Schedule | Intake>; settles?: number };
  cancel: object;
}

export const FIRING_SIGNAL = 'firing';

/** After a sleep, the firings that were missed arrive together, and only the first counts. */
export function takeFiring(schedule: Pick<Schedule, 'due' | 'firedAt'>, scheduledAt: number, now: number): void {
  if (scheduledAt <= schedule.firedAt) return;
  schedule.due ??= scheduledAt;
  schedule.firedAt = now;
}

/** Names its saved environment and its file of options. */
export const orderName = (kind: OrderKind, id: string): string => `${kind}-${id}`;

/** A schedule or an intake that needs a person. */
export type FailingOrder = Pick<Notice, 'title' | 'message' | 'next' | 'at'>;

export function failureOfOrder(order: Schedule | Intake): FailingOrder | undefined {
  if (!order.problem) return undefined;
  return 'cron' in order
    ? {
        ...order.problem,
        title: `The schedule ${order.name} could not add its task`,
        next: `put that right, then: layby schedule run ${order.name}`,
      }
    : {
        ...order.problem,
        title: `The intake of ${shellQuote(order.label)} cannot add tasks`,
        next: `put that right, and it goes on; or: layby intake remove ${order.id}`,
      };
}

export function noticeOfOrder(order: Schedule | Intake): Notice | undefined {
  const failure = failureOfOrder(order);
  return failure && { type: 'needs_human', ...failure, host: order.host };
}
