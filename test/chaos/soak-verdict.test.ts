import { isWorkMinute, QUIET } from '../../chaos/soak/schedule';
import { alarms, verdict } from '../../chaos/soak/verdict';

/** Eight healthy minutes, with what `change` gives for each minute laid over them. */
const run = (change = () => ({})) =>
  Array.from({ length: 16 }, (_, step) => {
    const [minute, idle] = [(step + 1) / 2, !isWorkMinute(Math.floor(step / 2))];
    const usage = { megabytes: 200, cpuPercent: idle ? 0.3 : 30, descriptors: 40 };
    const { daemon, server, ...rest } = change(minute);
    const laid = (over) => (over === null ? undefined : { ...usage, ...over });
    const home = { databaseMegabytes: 9, readMs: 5, writeMs: 9 };
    return { minute, idle, daemon: laid(daemon), server: laid(server), ...home, ...rest };
  });
const from = (start, change) => (minute) => (minute >= start ? change : {});
const at = (only, change) => (minute) => (minute === only ? change : {});

test('the schedule leaves the quiet minutes alone, and the one before for late work', () => {
  for (let minute = QUIET.fromMinute - 1; minute < QUIET.toMinute; minute++) expect(isWorkMinute(minute)).toBe(false);
});

test.each([
  ['nothing', undefined],
  ['slow answers', from(0, { readMs: 9000, writeMs: 9000 })],
  ['one missed answer', at(3, { writeMs: undefined })],
  ['one busy idle sample', at(6, { daemon: { cpuPercent: 20 } })],
  ['a peak at the end', at(8, { daemon: { megabytes: 500, descriptors: 90 } })],
  ['a warm-up', from(2, { server: { megabytes: 350, descriptors: 70 } })],
  ['work that runs late', (minute) => (minute <= 6 ? { idle: false, server: { cpuPercent: 30 } } : {})],
])('a soak passes with %s', (_, change) => {
  expect(verdict(run(change))).toEqual([]);
});

test.each([
  ['the server ended or was restarted by minute 3.0', from(3, { server: null })],
  ['the server used over 5% of a core while idle, from minute 5.5', from(5.5, { server: { cpuPercent: 12 } })],
  ["the daemon's memory passed 1000 MB by minute 4.0", at(4, { daemon: { megabytes: 1200 } })],
  ['layby did not answer 4 idle samples in a row, from minute 5.0', from(5, { writeMs: undefined })],
])('a soak stops at once because %s', (cause, change) => {
  expect(alarms(run(change))).toEqual([cause]);
  expect(verdict(run(change))).toEqual([cause]);
});

test.each([
  ["the server's memory grew from 340 to 620 MB", (minute) => ({ server: { megabytes: 100 + minute * 80 } })],
  ["the daemon's descriptors grew from 58 to 79", (minute) => ({ daemon: { descriptors: 40 + minute * 6 } })],
  ['work did not finish in time for the idle spell of minutes 5 to 7', from(3, { idle: false })],
])('a soak fails at its end because %s', (cause, change) => {
  expect(alarms(run(change))).toEqual([]);
  expect(verdict(run(change))).toEqual([cause]);
});
