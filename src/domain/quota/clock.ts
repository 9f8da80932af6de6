// Times of day, and when a zone's clock shows them.

import { LaybyError } from '../errors';
import { clip } from '../text';
import { DAY, HOUR, MINUTE } from '../time';

/** How far a zone's clock is ahead of UTC at an instant, in milliseconds. Passing it in keeps the rules pure. */
export type Zone = (instant: number) => number;

export const UTC: Zone = () => 0;

/** What the zone's clock shows, as if it were UTC. */
export const wallTime = (instant: number, zone: Zone): number => instant + zone(instant);

export const startOfWallDay = (wall: number): number => Math.floor(wall / DAY) * DAY;

export const badTime = (text: string, problem: string): LaybyError =>
  new LaybyError('invalid', `"${clip(text, 60)}" ${problem}`);

const NAMED_TIMES = new Map([
  ['midnight', 0],
  ['noon', 12 * HOUR],
]);

/** Milliseconds since midnight in `22:00`, `22.00`, `10pm` or `10:30 p.m.`; `24:00` is a whole day. */
export function parseTimeOfDay(input: string): number {
  const text = input.trim().toLowerCase();
  const named = NAMED_TIMES.get(text);
  if (named !== undefined) return named;
  const [, hours, minutes, seconds = '0', half] =
    /^(\d\d?)(?:[:.]([0-5]\d)(?::([0-5]\d))?)?\s*(?:([ap])\.?m\.?)?$/.exec(text) ?? [];
  const hour = Number(hours);
  const isOnDial = hour >= 1 && hour <= 12;
  if (isOnDial && !half && minutes === undefined)
    throw badTime(input.trim(), `is ambiguous: it could be ${hour}am or ${hour}pm; write one of those, or ${hour}:00`);
  const hourOfDay = half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour;
  const ms = hourOfDay * HOUR + Number(minutes ?? 0) * MINUTE + Number(seconds) * 1000;
  if (ms <= DAY && (isOnDial || !half)) return ms;
  throw badTime(input.trim(), 'is not a time of day; write 22:00, 22.00 or 10pm');
}

const DAY_NAMES = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];

/** From 0 for Monday; -1 for any other word. */
export const weekdayNamed = (word: string): number =>
  word.length < 3 ? -1 : DAY_NAMES.findIndex((name) => name.startsWith(word.toLowerCase()));

// 1 January 1970 was a Thursday.
export const weekdayOf = (wall: number): number => (Math.floor(wall / DAY) + 3) % 7;

/**
 * The first instant from `from` on at which the clock shows a time that `waitFrom` has no wait for. The wait is worked
 * out again wherever the zone's offset changes, so a time that the clock skips is reached at the jump.
 */
export function firstInstant(from: number, zone: Zone, waitFrom: (wall: number) => number): number {
  for (let instant = from; ; ) {
    const wait = waitFrom(wallTime(instant, zone));
    if (wait <= 0) return instant;
    const offset = zone(instant);
    let next = instant + wait;
    if (zone(next) !== offset) {
      for (let before = instant; next - before > 1; ) {
        const middle = Math.floor((before + next) / 2);
        if (zone(middle) === offset) before = middle;
        else next = middle;
      }
    }
    instant = next;
  }
}

export const instantOf = (wall: number, zone: Zone): number => firstInstant(wall - DAY, zone, (shown) => wall - shown);

/** The first instant after `now` at which the clock reaches this time of day. */
export function nextTimeOfDay(timeOfDay: number, now: number, zone: Zone): number {
  const wall = wallTime(now, zone);
  const today = startOfWallDay(wall) + timeOfDay;
  const wanted = today > wall ? today : today + DAY;
  return firstInstant(now, zone, (shown) => wanted - shown);
}

export const startOfDay = (now: number, zone: Zone): number => instantOf(startOfWallDay(wallTime(now, zone)), zone);
