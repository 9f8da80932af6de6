// The one rule for whether an agent may run now. Admission, a run's watcher, `status` and the simulation all ask it.

import type { Cap } from '../agent/account';
import type { RuntimeName } from '../agent/agent';
import { MINUTE, SECOND } from '../time';
import type { Unit } from './budget';
import { type Budget, describeSpent, isSpent, unmeasuredLimit, unreserved } from './budget';
import { nextTimeOfDay, type Zone } from './clock';
import { type HoursRange, nextOpening } from './hours';
import { inForce, kindOf, type Reading, resetOf, WINDOW_LENGTHS, type WindowKind, windowName } from './meter';

export interface Pause {
  since: string;
  until: string | null;
  by: string;
  /** What is running stops too. */
  now: boolean;
}

/** What a profile says about when it may run. */
export interface ProfileRules {
  hours?: HoursRange[];
  /** Milliseconds since midnight. */
  freshAt?: number;
  pauseAt?: number | Partial<Record<WindowKind, number>>;
}

export interface Situation extends ProfileRules {
  zone: Zone;
  profile: string;
  runtime: RuntimeName;
  /** Whether the run is under way. Otherwise it is yet to start. */
  running?: boolean;
  pause?: Pause;
  /** The task's `--at`. */
  at?: number;
  /** For a spare task: `resting` once a run of it has been stopped. */
  spare?: 'eager' | 'resting';
  readings: Reading[];
  cap?: Cap | null;
  budgets: Budget[];
  /** What does not apply to this run. */
  waived?: HoldCause[];
}

export type HoldCause = keyof typeof OBSTACLES;

interface Obstacle {
  /** `UNKNOWN` if time alone does not end it. */
  until: number;
  detail: string;
  /** The window that it is about. */
  window?: string | null;
  /** The unit of a task's budget that it is about. */
  unit?: Unit;
}

export interface Hold extends Obstacle {
  cause: HoldCause;
  /** Everything that is in the way now, `cause` first. */
  causes: HoldCause[];
  /** When nothing is in the way any more, which may be long after `until`. */
  start: number;
}

export const UNKNOWN: number = Number.POSITIVE_INFINITY;
/** A request sent just after a reset would open the next window. */
const RESET_MARGIN_MS = 15 * SECOND;
/** Without it, a spare task would be stopped and resumed at every per cent. */
const SPARE_REST_MS = 15 * MINUTE;
// Enough to step through a week of hours and windows.
const MOST_STEPS = 100;

const latest = (obstacles: Obstacle[]): Obstacle | undefined => obstacles.sort((a, b) => b.until - a.until)[0];

function paused({ pause, running }: Pick<Situation, 'pause' | 'running'>, time: number): Obstacle | undefined {
  if (!pause || (running && !pause.now)) return undefined;
  const until = pause.until ? Date.parse(pause.until) : UNKNOWN;
  return until > time ? { until, detail: `layby was paused by ${pause.by}.` } : undefined;
}

function taskSpent({ budgets }: Situation): Obstacle | undefined {
  const budget = budgets.find((each) => each.task !== undefined && isSpent(each));
  return budget && { until: UNKNOWN, detail: describeSpent(budget), unit: budget.unit };
}

function unmeasured({ budgets, profile, runtime }: Situation): Obstacle | undefined {
  const detail = unmeasuredLimit(budgets, profile, runtime);
  return detail === undefined ? undefined : { until: UNKNOWN, detail };
}

const notYet = ({ at }: Situation, time: number): Obstacle | undefined =>
  at !== undefined && at > time ? { until: at, detail: 'It was added with --at.' } : undefined;

function outsideHours({ hours, zone, profile }: Situation, time: number): Obstacle | undefined {
  const until = hours ? nextOpening(hours, time, zone) : time;
  if (until === time) return undefined;
  return { until, detail: `The hours of ${profile} are ${hours?.map(({ text }) => text).join('; ')}.` };
}

function spoilsFreshWindow({ freshAt, zone, readings, profile }: Situation, time: number): Obstacle | undefined {
  if (freshAt === undefined) return undefined;
  const fresh = nextTimeOfDay(freshAt, time, zone);
  // codex names a reset for a window that nothing has opened yet.
  const open = inForce(readings, time + RESET_MARGIN_MS).find(
    ({ window, percent }) => window === 'five_hour' && percent > 0,
  );
  if ((open ? resetOf(open) : time + RESET_MARGIN_MS + WINDOW_LENGTHS.five_hour) <= fresh) return undefined;
  return { until: fresh, detail: `The five-hour window would still be open at the fresh_at of ${profile}.` };
}

function daySpent({ budgets, zone }: Situation, time: number, now: number): Obstacle | undefined {
  const budget = budgets.find((each) => each.task === undefined && isSpent(each));
  const until = budget ? nextTimeOfDay(0, now, zone) : time;
  return budget && until > time ? { until, detail: describeSpent(budget) } : undefined;
}

const restIsReserved = ({ budgets, running }: Situation): Obstacle | undefined =>
  !running && budgets.some((budget) => !isSpent(budget) && unreserved(budget) <= 0)
    ? { until: UNKNOWN, detail: 'Runs under way may need the rest of its budget.' }
    : undefined;

const capped = ({ cap, running }: Situation, time: number): Obstacle | undefined =>
  cap && !running && Date.parse(cap.until) > time ? { until: Date.parse(cap.until), detail: cap.reason } : undefined;

function pastReserve({ pauseAt, readings }: Situation, time: number): Obstacle | undefined {
  const obstacles = inForce(readings, time).flatMap((reading) => {
    const { window, percent } = reading;
    const kind = kindOf(window);
    const limit = typeof pauseAt === 'object' ? kind && pauseAt[kind] : pauseAt;
    if (limit === undefined || percent < limit) return [];
    const detail = `${Math.round(percent)}% of the ${windowName(window)} window is used, and pause_at is ${limit}.`;
    return { until: resetOf(reading), detail, window };
  });
  return latest(obstacles);
}

function nothingToSpare({ spare, readings, running }: Situation, time: number): Obstacle | undefined {
  if (!spare) return undefined;
  const rest = spare === 'resting' && !running ? SPARE_REST_MS : 0;
  const obstacles = inForce(readings, time).flatMap((reading) => {
    const { window, percent } = reading;
    const [kind, reset] = [kindOf(window), resetOf(reading)];
    if (!kind || percent === 0) return [];
    // When as much of the window will have elapsed as is used now.
    const level = Math.floor(reset - WINDOW_LENGTHS[kind] * (1 - percent / 100));
    const until = Math.min(reset, level + 1 + rest);
    const detail = `${Math.round(percent)}% of the ${windowName(window)} window is used, which leaves none to spare yet.`;
    return until > time ? { until, detail, window } : [];
  });
  return latest(obstacles);
}

/** What can be in a run's way at `time`, as far as is known `now`. The first that applies is given as the cause. */
const OBSTACLES = {
  pause: paused,
  task_budget: taskSpent,
  unmeasured,
  at: notYet,
  hours: outsideHours,
  fresh_at: spoilsFreshWindow,
  daily_budget: daySpent,
  cap: capped,
  pause_at: pastReserve,
  spare: nothingToSpare,
  reserved: restIsReserved,
} satisfies Record<string, (situation: Situation, time: number, now: number) => Obstacle | undefined>;

export const HOLD_CAUSES = Object.keys(OBSTACLES) as HoldCause[];

/** Why a run may not start or go on `now`, and when it may. Undefined if nothing is in its way. */
export function holdOn(situation: Situation, now: number): Hold | undefined {
  const causes = HOLD_CAUSES.filter((cause) => !situation.waived?.includes(cause));
  const obstaclesAt = (time: number): (Obstacle & { cause: HoldCause })[] =>
    causes.flatMap((cause) => {
      const obstacle = OBSTACLES[cause](situation, time, now);
      return obstacle ? { ...obstacle, cause } : [];
    });
  const present = obstaclesAt(now);
  if (!present[0]) return undefined;
  // Where one obstacle ends another may have begun, as when a window resets after the hours have closed.
  let start = now;
  for (let [ahead, step] = [present, 0]; ahead.length > 0; step++) {
    start = step < MOST_STEPS ? Math.max(...ahead.map(({ until }) => until)) : UNKNOWN;
    ahead = start === UNKNOWN ? [] : obstaclesAt(start);
  }
  return { ...present[0], causes: present.map(({ cause }) => cause), start };
}

/** The hold on what needs only a slot, such as a check. */
export function pauseHold(pause: Pause | undefined, now: number): Hold | undefined {
  const obstacle = paused({ pause }, now);
  return obstacle && { ...obstacle, cause: 'pause', causes: ['pause'], start: obstacle.until };
}
