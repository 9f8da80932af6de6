// A profile's `hours`: the stretches of the week in which its agents may run.

import { DAY } from '../time';
import { badTime, firstInstant, parseTimeOfDay, startOfWallDay, weekdayNamed, weekdayOf, type Zone } from './clock';

const WEEK = 7 * DAY;
const EVERY_DAY = [0, 1, 2, 3, 4, 5, 6];
const DAY_GROUPS = new Map([
  ['daily', EVERY_DAY],
  ['weekdays', [0, 1, 2, 3, 4]],
  ['weekends', [5, 6]],
]);

/** One entry of `hours`. Its times are milliseconds. */
export interface HoursRange {
  text: string;
  /** The days on which it begins, from 0 for Monday. */
  days: number[];
  from: number;
  length: number;
}

function parseDays(text: string, whole: string): number[] {
  return text.split(/[,\s]+/).flatMap((part) => {
    const group = DAY_GROUPS.get(part);
    if (group) return group;
    const [first = -1, last = first, ...more] = part.split('-').map(weekdayNamed);
    if (first < 0 || last < 0 || more.length > 0)
      throw badTime(whole, `names no day with "${part}"; write mon, mon-fri or sat,sun`);
    return EVERY_DAY.slice(0, ((last - first + 7) % 7) + 1).map((step) => (first + step) % 7);
  });
}

/** Reads `22:00-07:00` or `mon-fri 10pm-7am`. */
export function parseHoursRange(input: string): HoursRange {
  const text = input.trim().replace(/\s+/g, ' ');
  const plain = text.toLowerCase().replace(/ ?[-\u2010-\u2015\u2212] ?| to /g, '-');
  const [, days, start, end] = /^(?:([a-z, -]*[a-z])[,:]? )?((?:\d|midnight|noon)[^-,]*)-([^-,]+)$/.exec(plain) ?? [];
  if (!start || !end)
    throw badTime(text, 'is not a range of hours; write 22:00-07:00 or mon-fri 22:00-07:00, and several as a list');
  const [from, to] = [parseTimeOfDay(start), parseTimeOfDay(end)];
  if (from === DAY) throw badTime(text, 'begins at 24:00, which is ambiguous; begin at 00:00 of the day that you mean');
  if (from === to) throw badTime(text, 'never opens, since it ends when it begins; a whole day is 00:00-24:00');
  return {
    text,
    days: days ? parseDays(days, text) : EVERY_DAY,
    from,
    length: to > from ? to - from : to + DAY - from,
  };
}

function waitForOpening(hours: HoursRange[], wall: number): number {
  const inWeek = weekdayOf(wall) * DAY + wall - startOfWallDay(wall);
  const waits = hours.flatMap(({ days, from, length }) =>
    days.map((day) => {
      const sinceOpening = (inWeek - (day * DAY + from) + WEEK) % WEEK;
      return sinceOpening < length ? 0 : WEEK - sinceOpening;
    }),
  );
  return Math.min(...waits);
}

/** `now` if the hours are open, and otherwise when they next are. */
export const nextOpening = (hours: HoursRange[], now: number, zone: Zone): number =>
  firstInstant(now, zone, (wall) => waitForOpening(hours, wall));
