import fc from 'fast-check';
import { Line } from '../../../src/domain/pool/line';
import { advance } from '../../../src/domain/pool/queue';
import { allowanceFrom, withSpending } from '../../../src/domain/quota/budget';
import { UTC } from '../../../src/domain/quota/clock';
import { waivedBy } from '../../../src/domain/quota/held-task';
import { holdOn, UNKNOWN } from '../../../src/domain/quota/hold';
import { parseHoursRange } from '../../../src/domain/quota/hours';
import { extendSeries, withReadings } from '../../../src/domain/quota/meter';
import { DAY, HOUR, iso, MINUTE } from '../../../src/domain/time';

const RUNS = { seed: 18, numRuns: 500 };
const MONDAY = Date.parse('2027-01-04T00:00Z');
const LENGTHS = { five_hour: 5 * HOUR, seven_day: 7 * DAY };
const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const PLAIN = { zone: UTC, profile: 'opus', runtime: 'claude', readings: [], budgets: [] };

const minutes = (max) => fc.integer({ min: 0, max }).map((count) => count * MINUTE);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const percent = fc.integer({ min: 1, max: 100 });
const clock = (ms) => iso(ms).slice(11, 16);
const reading = (window, percent, until, read = MONDAY) => ({ window, percent, until: iso(until), read_at: iso(read) });

const range = fc
  .record({ days: fc.subarray(DAYS, { minLength: 1 }), from: minutes(1439), to: minutes(1439) })
  .filter(({ from, to }) => from !== to);
const budget = fc.record({
  task: maybe(fc.constant('root')),
  unit: fc.constantFrom('cost', 'tokens'),
  limit: fc.integer({ min: 1, max: 100 }),
  spent: fc.integer({ min: 0, max: 60 }),
  reserved: fc.constant(0),
  sharers: fc.integer({ min: 1, max: 8 }),
});

/** A moment in a week during which the zone's offset changes, and everything that may hold a run then. */
const cases = fc
  .record({
    offset: fc.constantFrom(-8 * HOUR, 0, 5.75 * HOUR, 13 * HOUR),
    shift: fc.constantFrom(-HOUR, 0, HOUR),
    shiftsAfter: minutes(7 * 1440),
    after: minutes(7 * 1440),
    ranges: maybe(fc.array(range, { minLength: 1, maxLength: 3 })),
    freshAt: maybe(minutes(1439)),
    pauseAt: maybe(fc.oneof(percent, fc.record({ five_hour: percent, seven_day: percent }, { requiredKeys: [] }))),
    windows: fc.subarray(Object.keys(LENGTHS)),
    used: fc.tuple(percent, percent),
    /** Below 0, the window has reset. */
    left: fc.integer({ min: -20, max: 100 }),
    startsIn: maybe(minutes(3000)),
    spare: maybe(fc.constantFrom('eager', 'resting')),
    budgets: fc.array(budget, { maxLength: 2 }),
  })
  .map(({ offset, shift, shiftsAfter, after, ranges, windows, used, left, startsIn, ...rest }) => {
    const now = MONDAY + after;
    const situation = {
      ...PLAIN,
      ...rest,
      zone: (instant) => offset + (instant >= MONDAY + shiftsAfter ? shift : 0),
      hours: ranges?.map(({ days, from, to }) => parseHoursRange(`${days} ${clock(from)}-${clock(to)}`)),
      at: startsIn && now + startsIn,
      readings: windows.map((window, index) => reading(window, used[index], now + (LENGTHS[window] * left) / 100)),
    };
    return { now, ranges, situation };
  });

/** The hours as a person reads them off a clock and a calendar. */
function isWithin(ranges, shown) {
  const [day, time] = [new Date(shown).getUTCDay(), shown % DAY];
  return ranges.some(({ days, from, to }) =>
    from < to
      ? days.includes(DAYS[day]) && time >= from && time < to
      : (days.includes(DAYS[day]) && time >= from) || (days.includes(DAYS[(day + 6) % 7]) && time < to),
  );
}

function expectAllowed({ ranges, situation }, time, now) {
  const { zone, pauseAt, freshAt, spare, budgets, at = 0 } = situation;
  const open = situation.readings.filter(({ until }) => Date.parse(until) > time);
  const dayOf = (instant) => Math.floor((instant + zone(instant)) / DAY);
  expect(time).toBeGreaterThanOrEqual(at);
  if (ranges) expect(isWithin(ranges, time + zone(time))).toBe(true);
  for (const { task, spent, limit } of budgets)
    if (task || dayOf(time) === dayOf(now)) expect(spent).toBeLessThan(limit);
  for (const { window, percent, until } of open) {
    expect(percent).toBeLessThan((typeof pauseAt === 'object' ? pauseAt[window] : pauseAt) ?? 101);
    if (spare) expect(percent / 100).toBeLessThan(1 - (Date.parse(until) - time) / LENGTHS[window] + 1e-12);
  }
  if (freshAt === undefined) return;
  const fiveHour = open.find(({ window }) => window === 'five_hour');
  const closes = fiveHour ? Date.parse(fiveHour.until) : time + 5 * HOUR;
  const morningsBy = (instant) => Math.floor((instant + zone(instant) - freshAt) / DAY);
  expect(morningsBy(closes - 1)).toBeLessThanOrEqual(morningsBy(time));
}

test('no run starts outside its hours, over a budget or past a reserve, now or at the time that it is given', () => {
  const outcomes = new Set();
  fc.assert(
    fc.property(cases, (each) => {
      const hold = holdOn(each.situation, each.now);
      outcomes.add(hold?.cause);
      if (hold?.start !== UNKNOWN) expectAllowed(each, hold?.start ?? each.now, each.now);
    }),
    { ...RUNS, numRuns: 2000 },
  );
  const causes = ['task_budget', 'daily_budget', 'at', 'hours', 'fresh_at', 'pause_at', 'spare', undefined];
  expect(outcomes).toEqual(new Set(causes));
});

test('the time that a held task is given is the first at which it may run', () => {
  fc.assert(
    fc.property(cases, fc.double({ min: 0, max: 1, noNaN: true }), ({ now, situation: all }, share) => {
      const situation = { ...all, budgets: [] };
      const start = holdOn(situation, now)?.start;
      if (start === undefined || start === UNKNOWN) return;
      expect(holdOn(situation, start)).toBeUndefined();
      const sooner = Math.floor(now + (start - 1 - now) * share);
      expect(holdOn(situation, sooner)).toBeDefined();
    }),
    RUNS,
  );
});

test('only a spent task, or hours that fresh_at leaves nothing of, hold a task for good', () => {
  fc.assert(
    fc.property(cases, ({ now, situation }) => {
      const budgets = situation.budgets.filter(({ task }) => !task);
      const start = holdOn(
        { ...situation, budgets, freshAt: situation.hours ? undefined : situation.freshAt },
        now,
      )?.start;
      expect(start ?? now).toBeLessThan(now + 22 * DAY);
    }),
    RUNS,
  );
});

test('no task starves behind a stream of more urgent ones, and none starts during a pause', () => {
  const priority = fc.constantFrom('spare', 'low', 'normal', 'high');
  fc.assert(
    fc.property(priority, fc.array(fc.boolean(), { maxLength: 30 }), (own, pauses) => {
      const line = Line.empty({ capacity: 1, ageingMs: 10 });
      const join = (id, priority) => ({
        do: 'join',
        ticket: { id, priority, kind: 'agent', owner: id, host: 'h', units: 1 },
      });
      advance(line, [join('first', 'high'), join('own', own)], 0);
      // Two urgent tasks arrive for each that ends. Those of the first three levels' worth of time may go ahead.
      let turns = 0;
      for (let time = 1; !line.holders.has('own'); time++) {
        const paused = pauses[time] || undefined;
        line.settings = { ...line.settings, paused };
        const ends = [...line.holders.keys()].map((id) => ({ do: 'leave', id, why: 'released' }));
        advance(line, [...ends, join(`a${time}`, 'high'), join(`b${time}`, 'high')], time);
        expect(line.holders.size).toBe(paused ? 0 : 1);
        if (!paused) expect(++turns).toBeLessThanOrEqual(61);
      }
    }),
    { ...RUNS, numRuns: 100 },
  );
});

test('runs side by side are never allowed more than is left of their budget, and all of it can be spent', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 8 }), fc.array(fc.integer({ min: -3, max: 10 })), (sharers, steps) => {
      const [limit, allowed] = [40, []];
      let spent = 0;
      const start = () => {
        const budgets = [{ unit: 'cost', limit, spent, sharers, reserved: allowed.reduce((a, b) => a + b, 0) }];
        return !holdOn({ ...PLAIN, budgets }, MONDAY) && allowed.push(allowanceFrom(budgets));
      };
      for (const step of steps) {
        if (step > 0) spent += ((allowed.shift() ?? 0) * step) / 10;
        else start();
        expect(allowed.reduce((a, b) => a + b, spent)).toBeLessThanOrEqual(limit + 1e-5);
      }
      while (allowed.length > 0 || start()) spent += allowed.shift();
      expect(spent).toBeCloseTo(limit, 4);
    }),
    RUNS,
  );
});

test('a window that resets after the hours have closed holds a task until they open', () => {
  const situation = { ...PLAIN, hours: [parseHoursRange('22:00-07:00')], pauseAt: 90 };
  const readings = [reading('five_hour', 92, MONDAY + 8 * HOUR)];
  expect(holdOn({ ...situation, readings }, MONDAY + 5 * HOUR)).toMatchObject({
    cause: 'pause_at',
    start: MONDAY + 22 * HOUR,
  });
});

test('fresh_at lets a window that closes in time be used to its end, and no new one be opened', () => {
  const situation = {
    ...PLAIN,
    freshAt: 9 * HOUR,
    running: true,
    readings: [reading('five_hour', 30, MONDAY + 8 * HOUR)],
  };
  expect(holdOn(situation, MONDAY + 7.9 * HOUR)).toBeUndefined();
  expect(holdOn(situation, MONDAY + 8 * HOUR - 1000)).toMatchObject({ cause: 'fresh_at', start: MONDAY + 9 * HOUR });
});

test('a limit on cost needs a runtime that reports it, or a limit on tokens beside it', () => {
  const limit = (unit) => ({ unit, limit: 5, spent: 0, reserved: 0, sharers: 1 });
  const causeFor = (runtime, ...units) => holdOn({ ...PLAIN, runtime, budgets: units.map(limit) }, MONDAY)?.cause;
  expect(causeFor('codex', 'cost')).toBe('unmeasured');
  expect(causeFor('codex', 'cost', 'tokens')).toBeUndefined();
  expect(causeFor('cursor', 'tokens')).toBe('unmeasured');
});

test('a reading that arrives late does not replace a newer one, and the series stays bounded', () => {
  let [known, series] = [[], {}];
  for (let time = MONDAY; time < MONDAY + 2 * DAY; time += MINUTE) {
    known = withReadings(known, [reading('five_hour', (time / MINUTE) % 100, time + HOUR, time)]);
    series = extendSeries(series, known);
  }
  expect(withReadings(known, [reading('five_hour', 1, MONDAY + HOUR)])).toEqual(known);
  expect(series.five_hour).toHaveLength(100);
  expect(Date.parse(series.five_hour.at(-1).at) - Date.parse(series.five_hour[0].at)).toBe(99 * 6 * MINUTE);
});

test("a task with very many runs in a day forgets none of the day's spend", () => {
  let recent = [];
  for (let run = 0; run < 200; run++)
    recent = withSpending(recent, `${run}`, { cost: 1, tokens: 2 }, MONDAY + run * MINUTE);
  expect(recent.length).toBeLessThanOrEqual(50);
  expect(recent.reduce((sum, { cost }) => sum + cost, 0)).toBe(200);
});

test('only a resume that knew of a wait passes the reserve, and only one for now passes the hours', () => {
  const passed = (intent) => waivedBy(intent, ['hours', 'pause_at', 'daily_budget']);
  expect([{}, { sawWait: true }, { isForNow: true }].map(passed)).toEqual([[], ['pause_at'], ['hours', 'pause_at']]);
});
