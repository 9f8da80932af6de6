// A week of one subscription, minute by minute, shared by a user who works by day and a backlog that never runs out.

import { UTC } from '../../src/domain/quota/clock';
import { holdOn, type Situation } from '../../src/domain/quota/hold';
import { type Reading, WINDOW_LENGTHS } from '../../src/domain/quota/meter';
import { DAY, HOUR, iso, MINUTE } from '../../src/domain/time';

/** Quota is counted in five-hour windows. */
const AGENTS_PER_MINUTE = 1 / 90;
const USER_PER_MINUTE = 0.12 / 60;

/** Says each minute whether the agents work. `readings` are from their own last minute of work. */
export type Policy = (now: number, readings: Reading[], isRunning: boolean) => boolean;

export interface Week {
  /** What the agents and the user got done, in five-hour windows. */
  work: number;
  userWork: number;
  /** The hours of the user's working days in which the account was capped. */
  cappedHours: number;
}

const hourOf = (time: number): number => (time % DAY) / HOUR;
const isUserAtWork = (time: number): boolean =>
  new Date(time).getUTCDay() % 6 !== 0 && hourOf(time) >= 9 && hourOf(time) < 18;

export const never: Policy = () => false;
export const atEveryReset: Policy = () => true;

/** A cron job at 22:00 that works through this many hours, waiting out any cap in them. */
export const nightly =
  (hours: number): Policy =>
  (now) =>
    (hourOf(now) + 2) % 24 < hours;

/** layby's own rule, with these settings. */
export function byRule(settings: Partial<Situation>): Policy {
  const base = { zone: UTC, profile: 'opus', runtime: 'claude' as const, budgets: [], ...settings };
  return (now, readings, running) => !holdOn({ ...base, readings, running }, now);
}

/** `weeklyQuota` is in five-hour windows. The week begins at `start`, with its weekly window. */
export function simulateWeek(policy: Policy, weeklyQuota: number, start: number): Week {
  const week: Week = { work: 0, userWork: 0, cappedHours: 0 };
  const weekly = { window: 'seven_day', quota: weeklyQuota, used: 0, reset: start + WINDOW_LENGTHS.seven_day };
  const short = { window: 'five_hour', quota: 1, used: 0, reset: start };
  let [readings, isRunning]: [Reading[], boolean] = [[], false];

  /** Gives what the account allows of `amount`. The first request after a reset opens a five-hour window. */
  function use(amount: number, now: number): number {
    if (weekly.used >= weekly.quota) return 0;
    if (now >= short.reset) Object.assign(short, { used: 0, reset: now + WINDOW_LENGTHS.five_hour });
    if (short.used >= short.quota) return 0;
    for (const each of [short, weekly]) each.used += amount;
    return amount;
  }

  for (let now = start; now < weekly.reset; now += MINUTE) {
    if (isUserAtWork(now)) {
      const got = use(USER_PER_MINUTE, now);
      week.userWork += got;
      if (got === 0) week.cappedHours += MINUTE / HOUR;
    }
    isRunning = policy(now, readings, isRunning);
    if (!isRunning) continue;
    week.work += use(AGENTS_PER_MINUTE, now);
    // As with claude, the meter is seen only in a run's replies, and in whole per cent.
    readings = [short, weekly].map(({ window, used, quota, reset }) => ({
      window,
      percent: Math.round((100 * used) / quota),
      until: iso(reset),
      read_at: iso(now),
    }));
  }
  return week;
}
