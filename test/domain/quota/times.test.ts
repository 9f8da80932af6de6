import { IANAZone } from 'luxon';
import { profileSchema } from '../../../src/config/profile';
import { validate } from '../../../src/config/validate';
import { nextTimeOfDay, parseTimeOfDay, startOfDay } from '../../../src/domain/quota/clock';
import { nextOpening, parseHoursRange } from '../../../src/domain/quota/hours';
import { parseComingMoment } from '../../../src/domain/quota/moment';
import { HOUR, MINUTE } from '../../../src/domain/time';

const zoneOf = (name) => (instant) => IANAZone.create(name).offset(instant) * MINUTE;
const berlin = zoneOf('Europe/Berlin');
const at = Date.parse;

test.each([
  [22, ['22:00', '22.00', '10pm', '10 PM', '10:00 p.m.', '10.00pm', '22', ' 22:00:00 ']],
  [9.5, ['9:30', '09.30', '9:30am']],
  [0, ['00:00', '12am', 'midnight', '0']],
  [12, ['12:00', '12pm', 'Noon']],
])('the spellings of %d hours mean the same', (hours, spellings) => {
  expect(spellings.map(parseTimeOfDay)).toEqual(spellings.map(() => hours * HOUR));
});

test.each(['mon-fri 22:00-07:00', 'Monday – Friday 10pm – 7am', 'weekdays: 22.00 to 07.00', 'mon, tue,wed-fri 22-7am'])(
  '"%s" is the nights after working days',
  (text) => {
    expect(parseHoursRange(text)).toMatchObject({ days: [0, 1, 2, 3, 4], from: 22 * HOUR, length: 9 * HOUR });
  },
);

test.each([
  [{ hours: '10-7' }, /"10" is ambiguous.*10am or 10pm/],
  [{ hours: '22:00' }, /"22:00" is not a range/],
  [{ hours: '22:00-25:00' }, /"25:00" is not a time of day/],
  [{ hours: '13pm-7am' }, /"13pm" is not a time of day/],
  [{ hours: '22:00-22:00' }, /never opens/],
  [{ hours: [] }, /never opens/],
  [{ hours: '05:00-08:00', fresh_at: '9am' }, /never opens.*fresh_at/],
  [{ hours: ['sat 00:00-24:00', 'mo-fr 22:00-07:00'] }, /names no day with "mo-fr"/],
  [{ hours: '01:00-02:00, 03:00-04:00' }, /several as a list/],
  [{ hours: 22 }, /22:00-07:00/],
  [{ fresh_at: '9' }, /ambiguous/],
  [{ pause_at: { weekly: 70 } }, /five_hour/],
  [{ pause_at: { five_hour: 0 } }, /from 1 to 100/],
  [{ pause_at: '70%' }, /without the sign/],
])('a profile with %j is refused', (settings, message) => {
  expect(validate(profileSchema, { runtime: 'claude', ...settings }).problems[0].text).toMatch(message);
});

test.each([
  ['22:00-07:00', '2027-01-04T12:00+01:00', '2027-01-04T22:00+01:00'],
  ['22:00-07:00', '2027-01-05T06:59+01:00', '2027-01-05T06:59+01:00'],
  ['22:00-07:00', '2027-01-05T07:00+01:00', '2027-01-05T22:00+01:00'],
  // A night belongs to the day on which it begins.
  ['mon-fri 22:00-07:00', '2027-01-09T03:00+01:00', '2027-01-09T03:00+01:00'],
  ['mon-fri 22:00-07:00', '2027-01-11T03:00+01:00', '2027-01-11T22:00+01:00'],
  ['fri-mon 10pm-midnight', '2027-01-05T12:00+01:00', '2027-01-08T22:00+01:00'],
  // The clocks go forward at 02:00 on 28 March, and back at 03:00 on 31 October.
  ['02:30-07:00', '2027-03-27T12:00+01:00', '2027-03-28T03:00+02:00'],
  ['22:00-01:00', '2027-03-28T01:30+01:00', '2027-03-28T22:00+02:00'],
  ['04:00-07:00', '2027-10-30T12:00+02:00', '2027-10-31T04:00+01:00'],
])('%s, at %s, is next open at %s', (hours, now, opening) => {
  expect(nextOpening([parseHoursRange(hours)], at(now), berlin)).toBe(at(opening));
});

test('a day on which the clocks change has its true length, also if it has no midnight', () => {
  const lengthOfDay = (now, zone) => (nextTimeOfDay(0, at(now), zone) - startOfDay(at(now), zone)) / HOUR;
  expect(lengthOfDay('2027-03-28T12:00Z', berlin)).toBe(23);
  expect(lengthOfDay('2027-10-31T12:00Z', berlin)).toBe(25);
  expect(lengthOfDay('2027-03-14T17:00Z', zoneOf('America/Havana'))).toBe(23);
});

const MONDAY_NOON = at('2027-01-04T12:00+01:00');

test.each([
  ['10pm', '2027-01-04T22:00+01:00'],
  ['22.00', '2027-01-04T22:00+01:00'],
  ['09:00', '2027-01-05T09:00+01:00'],
  ['Tomorrow at 9am', '2027-01-05T09:00+01:00'],
  ['mon 9am', '2027-01-11T09:00+01:00'],
  ['fri 18:00', '2027-01-08T18:00+01:00'],
  ['in 1h30m', '2027-01-04T13:30+01:00'],
  ['2027-07-01', '2027-07-01T00:00+02:00'],
  ['2027-07-01 10pm', '2027-07-01T22:00+02:00'],
  ['2027-07-01T22:00:05.250Z', '2027-07-01T22:00:05.250Z'],
  ['2027-07-01T22:00:05-0330', '2027-07-01T22:00:05-03:30'],
])('at noon on a Monday, "%s" is %s', (text, moment) => {
  expect(parseComingMoment(text, MONDAY_NOON, berlin)).toBe(at(moment));
});

test.each([
  ['7', /ambiguous/],
  ['01/02/2027', /ambiguous/],
  ['2027-02-30 10:00', /not a date/],
  ['2026-01-04 10:00', /has passed/],
  ['25:00', /not a time of day/],
  ['soon', /"soon" is not a time/],
  ['', /is not a time/],
])('the time "%s" is refused', (text, message) => {
  expect(() => parseComingMoment(text, MONDAY_NOON, berlin)).toThrow(message);
});
