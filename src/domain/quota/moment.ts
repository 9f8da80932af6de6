// The TIME of `task add --at` and `pause --until`.

import { DAY, HOUR, MINUTE, parseDuration } from '../time';
import {
  badTime,
  instantOf,
  nextTimeOfDay,
  parseTimeOfDay,
  startOfWallDay,
  wallTime,
  weekdayNamed,
  weekdayOf,
  type Zone,
} from './clock';

const HINT = 'write 22:00, 10pm, tomorrow 9am, fri 18:00, 2027-03-01 22:00 or in 2h';
/** A time that a script works out may be a little past when it arrives. */
const LATENESS_MS = 5 * MINUTE;

function parseDated(input: string, date: string, rest: string, zone: Zone): number {
  const day = Date.parse(`${date}T00:00Z`);
  if (Number.isNaN(day) || !new Date(day).toISOString().startsWith(date))
    throw badTime(input, 'is not a date in the calendar');
  const [, time = '', fraction = '0', utc, sign, hours, minutes = '0'] =
    /^(.*?)(?:(?<=:\d\d:\d\d)(\.\d+))? ?(?:(z|utc)|([+-])([01]\d):?([0-5]\d)?)?$/.exec(rest) ?? [];
  const wall = day + (time ? parseTimeOfDay(time) : 0) + Math.round(Number(fraction) * 1000);
  if (utc) return wall;
  if (!sign) return instantOf(wall, zone);
  return wall - Number(`${sign}1`) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

/** The instant that `input` names. A time with no date is the next such time. It throws for anything else. */
export function parseMoment(input: string, now: number, zone: Zone): number {
  const text = input.trim().toLowerCase().replace(/\s+/g, ' ');
  const span = /^(?:in |\+)(\d.*[dhms])$/.exec(text)?.[1];
  const spanMs = span && parseDuration(span);
  if (typeof spanMs === 'number') return now + spanMs;

  const [, date, rest = ''] = /^(\d{4}-\d\d-\d\d)(?:[t ](.+))?$/.exec(text) ?? [];
  if (date) return parseDated(input, date, rest, zone);
  if (/^\d\d?([/.-])\d\d?\1\d|^\d\d?\/\d/.test(text))
    throw badTime(input, 'is ambiguous: the day or the month could come first; write the date as 2027-03-01');
  if (/^(?:\d[\d:. ]*(?:[ap]\.?m\.?)?|midnight|noon)$/.test(text))
    return nextTimeOfDay(parseTimeOfDay(input), now, zone);

  const [, word = '', time = ''] = /^([a-z]+),? (?:at )?(.+)$/.exec(text) ?? [];
  const wall = wallTime(now, zone);
  const weekday = weekdayNamed(word);
  const daysAhead = weekday < 0 ? ['today', 'tomorrow'].indexOf(word) : (weekday - weekdayOf(wall) + 7) % 7;
  if (daysAhead < 0) throw badTime(input, `is not a time; ${HINT}`);
  const wanted = startOfWallDay(wall) + daysAhead * DAY + parseTimeOfDay(time);
  return instantOf(weekday >= 0 && wanted <= wall ? wanted + 7 * DAY : wanted, zone);
}

/** `parseMoment`, for a time that must not have passed. */
export function parseComingMoment(input: string, now: number, zone: Zone): number {
  const moment = parseMoment(input, now, zone);
  if (moment < now - LATENESS_MS) throw badTime(input, 'has passed; give a time that is still to come.');
  return moment;
}
