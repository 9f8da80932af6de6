// Cron lines, and how they become Temporal's calendars. Temporal can read a line itself, but differs from cron: it
// wants both the date and the weekday to match, drops a time that daylight saving skips, and repeats a doubled one.
import { CronExpressionParser } from 'cron-parser';
import { DateTime, IANAZone } from 'luxon';
import { z } from 'zod';
import { messageOf } from '../domain/errors';
import { oneLine } from '../domain/text';
import { DAY, MINUTE } from '../domain/time';

/** It matches when every field does. Sunday is 0. */
export interface Calendar {
  minute: number[];
  hour: number[];
  dayOfMonth: number[];
  month: number[];
  dayOfWeek: number[];
  year?: number;
}

const SHORTHANDS = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);
const FIELDS = [
  { key: 'minute', name: 'minute', rule: '0-59' },
  { key: 'hour', name: 'hour', rule: '0-23' },
  { key: 'dayOfMonth', name: 'day of the month', rule: '1-31' },
  { key: 'month', name: 'month', rule: '1-12 or jan-dec' },
  { key: 'dayOfWeek', name: 'day of the week', rule: '0-7 or mon-sun' },
] as const;
// The parser also knows `L`, `H` and `#`, which no calendar can express.
const PART = /^(?:\*|\?|(?:\d{1,2}|[a-z]{3})(?:-(?:\d{1,2}|[a-z]{3}))?)(?:\/\d{1,2})?$/;
const LONG_NAME = /\b(mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs|ur)?day\b/g;
const LEAP_YEAR = 2028;
const YEARS_AHEAD = 20;

function valuesOf(text: string, index: number): number[] {
  const { key, name, rule } = FIELDS[index] as (typeof FIELDS)[number];
  // Part by part, since the parser refuses a list whose parts overlap.
  const values = text.split(',').flatMap((part) => {
    try {
      if (!PART.test(part)) throw new Error('unknown syntax');
      const line = FIELDS.map((_, at) => (at === index ? part : '*')).join(' ');
      return CronExpressionParser.parse(line).fields[key].values as number[];
    } catch {
      throw new Error(`its ${name} "${text}" is wrong; give ${rule}, a rising range, a list, * or a step such as */2`);
    }
  });
  return [...new Set(values.map((value) => (key === 'dayOfWeek' ? value % 7 : value)))].sort((a, b) => a - b);
}

/** Throws an error that says what is wrong with the line. */
export function parseCron(line: string): Calendar[] {
  const text = line.trim().toLowerCase().replace(LONG_NAME, '$1');
  const fields = (SHORTHANDS.get(text) ?? text).split(/\s+/);
  if (fields.length !== FIELDS.length)
    throw new Error(
      'give five fields in quotes: minute, hour, day of the month, month and day of the week, as in "0 2 * * 1"',
    );
  const whole = Object.fromEntries(
    FIELDS.map(({ key }, index) => [key, valuesOf(fields[index] as string, index)]),
  ) as unknown as Calendar;
  // Where both kinds of day are named, either will do.
  if ([fields[2], fields[4]].every((field) => !/^[*?]/.test(field as string)))
    return [
      { ...whole, dayOfWeek: valuesOf('*', 4) },
      { ...whole, dayOfMonth: valuesOf('*', 2) },
    ];
  if (!whole.month.some((month) => DateTime.utc(LEAP_YEAR, month, whole.dayOfMonth[0] as number).isValid))
    throw new Error('it would never fire, since that month has no such day');
  return [whole];
}

export const cronLine = z
  .string()
  .max(500)
  .overwrite((line) => line.trim().replace(/\s+/g, ' '))
  .superRefine((line, context) => {
    try {
      parseCron(line);
    } catch (error) {
      context.addIssue({ code: 'custom', message: `"${oneLine(line, 60)}" is not a cron line: ${messageOf(error)}` });
    }
  });

const matches = ({ minute, hour, dayOfMonth, month, dayOfWeek }: Calendar, time: DateTime): boolean =>
  minute.includes(time.minute) &&
  hour.includes(time.hour) &&
  dayOfMonth.includes(time.day) &&
  month.includes(time.month) &&
  dayOfWeek.includes(time.weekday % 7);

/** A line for every hour follows the passing of time, and not the clock's face. */
const isHourly = (calendars: Calendar[]): boolean => calendars.some(({ hour }) => hour.length === 24);

/** The moments in the years after `from` at which the clocks go forward. */
function jumpsForward(zone: IANAZone, from: number): number[] {
  const [jumps, step] = [[] as number[], 14 * DAY];
  for (let start = from - (from % MINUTE); start < from + YEARS_AHEAD * 365 * DAY; start += step) {
    let [before, after] = [start, start + step];
    if (zone.offset(after) <= zone.offset(before)) continue;
    while (after - before > MINUTE) {
      const middle = before + Math.floor((after - before) / MINUTE / 2) * MINUTE;
      if (zone.offset(middle) === zone.offset(before)) before = middle;
      else after = middle;
    }
    jumps.push(after);
  }
  return jumps;
}

/** The line's calendars, and one more for each day on which its time is skipped: it then fires as the clocks jump. */
export function calendarsFor(line: string, zoneName: string, now: number): Calendar[] {
  const [calendars, zone] = [parseCron(line), IANAZone.create(zoneName)];
  const skipsAFiring = (jump: number): boolean => {
    for (let offset = zone.offset(jump - MINUTE); offset < zone.offset(jump); offset++) {
      const face = DateTime.fromMillis(jump + offset * MINUTE, { zone: 'utc' });
      if (calendars.some((calendar) => matches(calendar, face))) return true;
    }
    return false;
  };
  const madeUp = (isHourly(calendars) ? [] : jumpsForward(zone, now).filter(skipsAFiring)).map((jump) => {
    const { year, month, day, weekday, hour, minute } = DateTime.fromMillis(jump, { zone });
    return { year, month: [month], dayOfMonth: [day], dayOfWeek: [weekday % 7], hour: [hour], minute: [minute] };
  });
  return [...calendars, ...madeUp];
}

/** Whether the clocks show this time for the second time, having gone back, so that the line has fired already. */
export const isRepeat = (line: string, zone: string, time: number): boolean =>
  !isHourly(parseCron(line)) &&
  DateTime.fromMillis(time, { zone })
    .getPossibleOffsets()
    .some((other) => other.toMillis() < time);
