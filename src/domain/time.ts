export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const LONG_WAIT_HOURS = 72;
/** How long a waiter stays in line and a place is held, by default, and the longest that a wait can be. */
export const LONG_WAIT = `${LONG_WAIT_HOURS}h`;
export const LONG_WAIT_MS = LONG_WAIT_HOURS * HOUR;

const MAX_DURATION = 3650 * DAY;
const UNITS = [
  ['d', DAY],
  ['h', HOUR],
  ['m', MINUTE],
  ['s', SECOND],
] as const;

/** Milliseconds in `90`, `90s`, `15m`, `72h`, `3d` or `1h30m`; undefined for anything else. */
export function parseDuration(input: string): number | undefined {
  const text = input.trim();
  const parts = /^(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/i.exec(/^\d+$/.test(text) ? `${text}s` : text);
  if (!parts || text === '') return undefined;
  const ms = UNITS.reduce((sum, [, size], index) => sum + Number(parts[index + 1] ?? 0) * size, 0);
  return ms <= MAX_DURATION ? ms : undefined;
}

/** The two largest units of a span, as in `1h30m`. */
export function formatDuration(ms: number): string {
  let rest = Math.max(0, Math.round(ms / SECOND)) * SECOND;
  const counts = UNITS.map(([unit, size]) => {
    const count = Math.floor(rest / size);
    rest -= count * size;
    return count > 0 ? `${count}${unit}` : '';
  });
  const first = counts.findIndex(Boolean);
  return first < 0 ? '0s' : counts.slice(first, first + 2).join('');
}

/** How long ago, in its largest unit. */
export const ageOf = (time: string, now: number = Date.now()): string =>
  formatDuration(now - Date.parse(time)).replace(/(?<=[dhm]).*/, '');

export const iso = (ms: number = Date.now()): string => new Date(ms).toISOString();

/** Local time: `14:05` today, dated otherwise. Built by hand because loading Intl doubles a command's time. */
export function localTime(time: string | number, now: number = Date.now()): string {
  const date = new Date(time);
  const twoDigits = (value: number): string => String(value).padStart(2, '0');
  const day = (of: Date): string => `${of.getFullYear()}-${twoDigits(of.getMonth() + 1)}-${twoDigits(of.getDate())}`;
  const clock = `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
  return day(date) === day(new Date(now)) ? clock : `${day(date)} ${clock}`;
}
