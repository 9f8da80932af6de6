// The readings of an account's usage windows.

import type { WindowUsage } from '../agent/agent';
import { DAY, formatDuration, HOUR, localTime, MINUTE } from '../time';

export interface Reading extends WindowUsage {
  read_at: string;
}

/** Each window's earlier readings, oldest first. */
export type Series = Record<string, { at: string; percent: number }[]>;

export const WINDOW_LENGTHS = { five_hour: 5 * HOUR, seven_day: 7 * DAY };
export type WindowKind = keyof typeof WINDOW_LENGTHS;

const POINTS_PER_WINDOW = 50;
const KEPT_POINTS = 100;
const KEPT_WINDOWS = 8;
/** A reading that says nothing new is stored this often, so that its age is true. */
const REFRESH_MS = MINUTE;

/** A window for one model, such as `seven_day_opus`, is of the kind that its name begins with. */
export const kindOf = (window: string | null): WindowKind | undefined =>
  (Object.keys(WINDOW_LENGTHS) as WindowKind[]).find((kind) => window?.startsWith(kind));

const lengthOf = (window: string | null): number => WINDOW_LENGTHS[kindOf(window) ?? 'five_hour'];

/** When the window resets; if the CLI did not say, the latest that it can. */
export const resetOf = ({ until, read_at, window }: Reading): number =>
  until ? Date.parse(until) : Date.parse(read_at) + lengthOf(window);

/** Use only rises within a window, so a reading of any age is a lower bound until the reset, and worthless after. */
export const inForce = (readings: Reading[], now: number): Reading[] => readings.filter((each) => resetOf(each) > now);

/** Those of `readings` that are worth storing beside the `known` ones. */
export const newsAmong = (readings: Reading[], known: Reading[]): Reading[] =>
  readings.filter(({ window, percent, until, read_at }) =>
    known.every((old) => {
      const later = Date.parse(read_at) - Date.parse(old.read_at);
      return old.window !== window || later >= (old.percent === percent && old.until === until ? REFRESH_MS : 0);
    }),
  );

/** The latest reading of each window. */
export function withReadings(known: Reading[], readings: Reading[]): Reading[] {
  const news = newsAmong(readings, known);
  const kept = known.filter((old) => !news.some(({ window }) => window === old.window));
  return [...kept, ...news].slice(-KEPT_WINDOWS).sort((a, b) => lengthOf(a.window) - lengthOf(b.window));
}

/** The series of these windows, each with its latest reading unless that is too close to the one before. */
export function extendSeries(series: Series, latest: Reading[]): Series {
  const entries = latest.map(({ window, percent, read_at: at }): [string, Series[string]] => {
    const name = window ?? 'window';
    const points = (Object.hasOwn(series, name) && series[name]) || [];
    const last = points.at(-1);
    const isDue = !last || Date.parse(at) - Date.parse(last.at) >= lengthOf(window) / POINTS_PER_WINDOW;
    return [name, isDue ? [...points, { at, percent }].slice(-KEPT_POINTS) : points];
  });
  return Object.fromEntries(entries);
}

export const windowName = (window: string | null): string =>
  window?.replace('five_hour', 'five-hour').replace('seven_day', 'seven-day').replaceAll('_', ' ') ?? 'usage';

export function describeReading({ window, percent, until, read_at }: Reading, now: number): string {
  const reset = until ? `, resets ${localTime(until, now)}` : '';
  return `${windowName(window)} ${Math.round(percent)}%${reset}, read ${formatDuration(now - Date.parse(read_at))} ago`;
}
