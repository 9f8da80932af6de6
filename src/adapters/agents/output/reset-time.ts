// Parses a cap's reset time out of a human-readable message.
import { type DateObjectUnits, DateTime, Info } from 'luxon';
import { DAY, HOUR, iso, MINUTE, SECOND } from '../../../domain/time';

export interface Clock {
  now: number;
  /** The time zone for times that give none; the machine's by default. */
  zone?: string;
}

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const MONTH = `(?<month>${MONTHS.join('|')})[a-z]*\\.?`;
const DAY_OF_MONTH = '(?<day>\\d{1,2})(?:st|nd|rd|th)?\\b(?!:)';
const YEAR = '(?:,? (?<year>\\d{4})\\b)?';
const DATES = [
  new RegExp(`\\b${MONTH} ${DAY_OF_MONTH}${YEAR}`, 'i'),
  new RegExp(`\\b${DAY_OF_MONTH} ${MONTH}${YEAR}`, 'i'),
  /\b(?<month>\d{1,2})\/(?<day>\d{1,2})\/(?<year>\d{4})\b/,
  /\b(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)\b/,
];
const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
const WEEKDAY = /\b(mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs|ur)?(?:day)?\b/i;
const TIME = /\b(\d{1,2})(?::(\d\d))?(?::\d\d)? ?([ap])\.?m\b|\b(\d{1,2}):(\d\d)\b/i;
const TIMESTAMP = /\d{4}-\d\d-\d\dT\d\d:\d\d(?::[\d.]+)?(?:Z|[+-]\d\d:?\d\d)?/;
const SPAN = /(\d+(?:\.\d+)?) ?(d|h|m|s)(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)?(?![a-z])/gi;
const SPAN_UNITS: Record<string, number> = { d: DAY, h: HOUR, m: MINUTE, s: SECOND };

/** A time without a date, up to this long ago, is a reset that has just passed, not tomorrow's. */
const JUST_PAST = 2 * HOUR;

/** An instant that a CLI gave as epoch seconds or milliseconds. */
export function fromEpoch(value: unknown): string | null {
  if (typeof value !== 'number' || !(value > 0 && value < 1e14)) return null;
  return iso(value < 1e12 ? value * SECOND : value);
}

/** The first valid time zone name. `TZ` may hold a path or a rule instead; the machine's zone is then used. */
const firstValidZone = (...names: (string | undefined)[]): string | undefined =>
  names.find((name) => name && Info.normalizeZone(name).isValid);

/** Converts an ISO 8601 time to UTC; null if it is invalid. */
export const fromIso = (text: string, { zone }: Clock): string | null =>
  DateTime.fromISO(text, { zone: firstValidZone(zone) })
    .toUTC()
    .toISO();

function timeOfDay(text: string): DateObjectUnits | undefined {
  const [found, hour, minute = '0', meridiem, hour24, minute24] = TIME.exec(text) ?? [];
  if (!found) return undefined;
  if (!meridiem) return { hour: Number(hour24), minute: Number(minute24) };
  return { hour: (Number(hour) % 12) + (meridiem.toLowerCase() === 'p' ? 12 : 0), minute: Number(minute) };
}

/** The calendar days that the text could mean. */
function candidateDays(text: string, today: DateTime): { days: DateObjectUnits[]; dated: boolean } {
  const date = DATES.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  if (date?.month) {
    const month = Number(date.month) || MONTHS.indexOf(date.month.toLowerCase()) + 1;
    const years = date.year ? [Number(date.year)] : [today.year - 1, today.year, today.year + 1];
    return { days: years.map((year) => ({ year, month, day: Number(date.day) })), dated: true };
  }
  const weekday = WEEKDAYS.indexOf(WEEKDAY.exec(text)?.[1]?.toLowerCase() ?? '') + 1;
  const offsets = /\btomorrow\b/i.test(text) ? [1] : [-1, 0, 1, 2, 3, 4, 5, 6, 7];
  const days = offsets.map((days) => today.plus({ days })).filter((day) => !weekday || day.weekday === weekday);
  return { days: days.map(({ year, month, day }) => ({ year, month, day })), dated: false };
}

function wallClock(text: string, { now, zone }: Clock, justPast: number): number | undefined {
  const named = /\(([\w/+:-]+)\)|\b((?:UTC|GMT)(?:[+-][\d:]+)?)/.exec(text);
  const name = (named?.[1] ?? named?.[2])?.replace(/^GMT/, 'UTC');
  const today = DateTime.fromMillis(now, { zone: firstValidZone(name, zone) });
  const time = timeOfDay(text.replace(named?.[0] ?? '', ''));
  const { days, dated } = candidateDays(text, today);
  if (!time && !dated) return undefined;

  // When clocks go back, one time of day happens twice.
  const instants = days
    .map((day) => DateTime.fromObject({ ...day, ...time }, { zone: today.zone }))
    .filter((instant) => instant.isValid)
    .flatMap((instant) => instant.getPossibleOffsets().map((each) => each.toMillis()))
    .sort((a, b) => a - b);
  const next = instants.find((instant) => instant > now);
  const last = instants.findLast((instant) => instant <= now);
  if (next === undefined || last === undefined) return next ?? last;
  if (next - last <= HOUR) return next;
  return now - last < Math.min(next - now, dated ? Infinity : justPast) ? last : next;
}

/** The reset that a limit message names, as ISO 8601; null if it names none. It may be past. */
export function resetTime(message: string, clock: Clock, window: string | null = null): string | null {
  const text = message.replace(/\s+/g, ' ');
  const epoch = /\| ?(\d{10,13})\b/.exec(text);
  if (epoch) return fromEpoch(Number(epoch[1]));

  for (const [, rest = ''] of text.matchAll(/\b(?:resets?|try again|renews?|regain access)\b(?=(.{0,120}))/gi)) {
    const stamp = fromIso(TIMESTAMP.exec(rest)?.[0] ?? '', clock);
    if (stamp) return stamp;
    const spans = [...(/^ (?:in|after) (.*?)(?:\. |$)/i.exec(rest)?.[1] ?? '').matchAll(SPAN)];
    const wait = spans.reduce(
      (sum, [, count, unit = '']) => sum + Number(count) * (SPAN_UNITS[unit.toLowerCase()] ?? 0),
      0,
    );
    if (spans.length > 0) return fromEpoch(clock.now + wait);
    // A five-hour window never resets most of a day from now.
    const instant = wallClock(rest, clock, window?.startsWith('five_hour') ? 12 * HOUR : JUST_PAST);
    if (instant !== undefined) return iso(instant);
  }
  return null;
}
