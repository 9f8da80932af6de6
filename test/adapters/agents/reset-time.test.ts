import fc from 'fast-check';
import { DateTime } from 'luxon';
import { resetTime } from '../../../src/adapters/agents/output/reset-time';

test.each([
  ['tomorrow', 'resets 3am', '2026-07-10T22:00Z', 'UTC', '2026-07-11T03:00Z'],
  ['the zone of the machine', 'resets 3pm', '2026-07-10T12:00Z', 'America/New_York', '2026-07-10T19:00Z'],
  ['noon', 'resets 12pm', '2026-07-10T09:00Z', 'UTC', '2026-07-10T12:00Z'],
  ['a 24-hour clock', 'Resets at 17:45', '2026-07-10T12:00Z', 'UTC', '2026-07-10T17:45Z'],
  ['a narrow space', 'try again at 1:25\u202fPM.', '2026-07-10T12:00Z', 'UTC', '2026-07-10T13:25Z'],
  ['an offset', 'resets 8pm (GMT+5:30)', '2026-07-10T12:00Z', 'UTC', '2026-07-10T14:30Z'],
  ['a three-part zone', 'resets 8pm (America/Argentina/Buenos_Aires)', '2026-07-10T12:00Z', 'UTC', '2026-07-10T23:00Z'],
  ['an unknown zone', 'resets 8pm (Mars/Olympus)', '2026-07-10T12:00Z', 'UTC', '2026-07-10T20:00Z'],
  ['a path in TZ', 'resets at 2026-07-10T20:00Z', '2026-07-10T12:00Z', ':/etc/localtime', '2026-07-10T20:00Z'],
  ['just past', 'resets 7am', '2026-07-10T07:02Z', 'UTC', '2026-07-10T07:00Z'],
  ['just past, over midnight', 'resets 11:59pm', '2026-07-10T00:01Z', 'UTC', '2026-07-09T23:59Z'],
  ['a date in the new year', 'resets Jan 2, 9am', '2026-12-29T12:00Z', 'UTC', '2027-01-02T09:00Z'],
  ['a date just past, in the old year', 'resets Dec 31, 11pm', '2027-01-01T03:00Z', 'UTC', '2026-12-31T23:00Z'],
  ['a leap day', 'resets Feb 29 at 1am', '2028-02-25T03:00Z', 'UTC', '2028-02-29T01:00Z'],
  ['the day first', 'resets 15 July at 09:30', '2026-07-10T12:00Z', 'UTC', '2026-07-15T09:30Z'],
  ['a weekday', 'resets Mon 12am', '2026-07-10T12:00Z', 'UTC', '2026-07-13T00:00Z'],
  ['clocks going forward', 'resets 5am (America/New_York)', '2026-03-08T05:00Z', 'UTC', '2026-03-08T09:00Z'],
  ['the first of a repeated hour', 'resets 1:30am', '2026-11-01T04:00Z', 'America/New_York', '2026-11-01T05:30Z'],
  ['the second of a repeated hour', 'resets 1:30am', '2026-11-01T05:45Z', 'America/New_York', '2026-11-01T06:30Z'],
  ['a short span', 'Try again in 2h 30m.', '2026-07-10T12:00Z', 'UTC', '2026-07-10T14:30Z'],
  ['a time stamp', 'resets at 2026-07-11T01:00:00+02:00', '2026-07-10T12:00Z', 'UTC', '2026-07-10T23:00Z'],
  ['milliseconds', 'limit reached|1750780800000', '2025-06-24T12:00Z', 'UTC', '2025-06-24T16:00Z'],
])('%s: %s', (_, text, now, zone, until) => {
  expect(resetTime(text, { now: Date.parse(now), zone })).toBe(new Date(until).toISOString());
});

test('a five-hour window that reset hours ago is not put off to tomorrow', () => {
  const clock = { now: Date.parse('2026-07-10T11:00Z'), zone: 'UTC' };
  expect(resetTime('resets 7am', clock, 'five_hour')).toBe('2026-07-10T07:00:00.000Z');
  expect(resetTime('resets 7am', clock, 'seven_day')).toBe('2026-07-11T07:00:00.000Z');
});

test.each(['try again later.', 'resets soon', 'resets Feb 31, 2027 1pm', 'resets 27:90', 'a 5-hour limit'])(
  '"%s" names no time',
  (text) => {
    expect(resetTime(text, { now: Date.parse('2026-07-10T12:00Z'), zone: 'UTC' })).toBeNull();
  },
);

test('a reset in the coming week, written in any zone, is read back and is never late', () => {
  const zones = fc.constantFrom('UTC', 'Asia/Kathmandu', 'Europe/London', 'America/Santiago', 'Pacific/Kiritimati');
  const minutes = fc.integer({ min: 29_400_000, max: 30_500_000 });
  const property = fc.property(minutes, fc.integer({ min: 1, max: 7 * 1440 }), zones, (now, ahead, zone) => {
    const reset = DateTime.fromMillis((now + ahead) * 60_000, { zone, locale: 'en-US' });
    const text = `resets ${reset.toFormat(ahead < 20 * 60 ? 'h:mma' : 'MMM d, h:mma')} (${zone})`;
    const read = Date.parse(resetTime(text, { now: now * 60_000, zone: 'Asia/Tokyo' }));
    expect(reset.getPossibleOffsets().map(Number)).toContain(read);
    expect(read).toBeLessThanOrEqual(reset.toMillis());
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
