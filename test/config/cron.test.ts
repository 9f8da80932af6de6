import { calendarsFor, cronLine, isRepeat, parseCron } from '../../src/config/cron';

test.each([' 0  2 * * MON\r\n', '0 2 * * monday', '00 02 ? * 1,1', '0 2 */1 jan-dec 1'])(
  '%j is Monday at two',
  (line) => expect(parseCron(line)).toEqual(parseCron('0 2 * * 1')),
);

test('a date and a weekday each suffice, as in cron', () => {
  const [byDate, byWeekday] = parseCron('0 0 13 * 5,7');
  expect([byDate.dayOfMonth, byDate.dayOfWeek.length]).toEqual([[13], 7]);
  expect([byWeekday.dayOfMonth.length, byWeekday.dayOfWeek]).toEqual([31, [0, 5]]);
});

test.each([
  ['0 2 * *', /five fields/],
  ['0 0 2 * * *', /five fields/],
  ['@reboot', /five fields/],
  ['60 * * * *', /minute "60"/],
  ['*/0 * * * *', /minute "\*\/0"/],
  ['0 22-2 * * *', /hour "22-2"/],
  ['0 0 L * *', /day of the month "l"/],
  ['0 0 * * 1#2', /day of the week "1#2"/],
  ['0 0 31 2,4 *', /never fire/],
])('%s is refused', (line, message) => expect(cronLine.safeParse(line).error.issues[0].message).toMatch(message));

test('a time that the clocks skip fires as they jump, and one that they repeat fires once', () => {
  const madeUp = (line, zone) => calendarsFor(line, zone, Date.parse('2027-01-01')).slice(1);
  expect(madeUp('30 2 * * *', 'America/New_York')[0]).toMatchObject({
    year: 2027,
    month: [3],
    dayOfMonth: [14],
    hour: [3],
    minute: [0],
  });
  expect(madeUp('15 2 * * 0', 'Australia/Lord_Howe')[0]).toMatchObject({
    month: [10],
    dayOfMonth: [3],
    hour: [2],
    minute: [30],
  });
  for (const line of ['30 2 * * 1', '0 3 * * *', '30 * * * *']) expect(madeUp(line, 'America/New_York')).toEqual([]);

  const repeats = (line) =>
    ['05:30', '06:30'].map((time) => isRepeat(line, 'America/New_York', Date.parse(`2027-11-07T${time}Z`)));
  expect([repeats('30 1 * * *'), repeats('30 * * * *')]).toEqual([
    [false, true],
    [false, false],
  ]);
});
