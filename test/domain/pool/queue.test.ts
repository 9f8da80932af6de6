import fc from 'fast-check';
import { Line } from '../../../src/domain/pool/line';
import { advance, HOLD_ENDED, MAX_PLACES, QUEUE_FULL } from '../../../src/domain/pool/queue';
import { HOUR } from '../../../src/domain/time';

const AGEING = HOUR;
const newLine = (capacity = 1) => Line.empty({ capacity, ageingMs: AGEING });
const join = (id, more = {}, takeUp = false) => ({
  do: 'join',
  takeUp,
  ticket: { id, kind: 'run', owner: id, host: 'h', units: 1, priority: 'normal', ...more },
});
const leave = (id) => ({ do: 'leave', id, why: 'released' });
const holders = (line) => [...line.holders.keys()];
const order = (line) => line.places.map(({ id }) => id);

test('priority comes before arrival, until the lower one has waited for the ageing time', () => {
  const line = newLine();
  advance(line, [join('holder'), join('low', { priority: 'low' }), join('normal')], 0);
  advance(line, [join('high', { priority: 'high' })], 1);
  advance(line, [join('late')], AGEING + 1);
  advance(line, [join('late high', { priority: 'high' })], 2 * AGEING + 2);
  expect(order(line)).toEqual(['high', 'normal', 'low', 'late', 'late high']);
});

test('small requests do not overtake a large one at the head', () => {
  const line = newLine(2);
  advance(line, [join('a'), join('large', { units: 2 }), join('b')], 0);
  expect(holders(line)).toEqual(['a']);
  advance(line, [leave('a')], 1);
  expect(holders(line)).toEqual(['large']);
});

test('a smaller capacity revokes nothing, and a request that no longer fits blocks nobody', () => {
  const line = newLine(3);
  advance(line, [join('a'), join('b'), join('large', { units: 3 }), join('c')], 0);
  line.settings.capacity = 1;
  advance(line, [], 1);
  expect(holders(line)).toEqual(['a', 'b']);
  advance(line, [leave('a'), leave('b')], 2);
  expect([holders(line), order(line)]).toEqual([['c'], ['large']]);
});

test('a held place is passed, is taken up where it stood, and lapses at the end of its hold', () => {
  const line = newLine();
  const hold = (id) => ({ do: 'hold', id, forMs: 72 * HOUR });
  advance(line, [join('holder'), join('a'), join('b'), join('c'), join('d'), hold('a'), hold('b'), leave('holder')], 0);
  expect([holders(line), order(line)]).toEqual([['c'], ['a', 'b', 'd']]);
  advance(line, [join('a again', { owner: 'a' }, true)], 71 * HOUR);
  expect(order(line)).toEqual(['a again', 'b', 'd']);
  advance(line, [], 73 * HOUR);
  expect([order(line), line.whyGone('b')]).toEqual([['a again', 'd'], HOLD_ENDED]);
});

test('a grant with no process ages out unless renewed; one with a process never does', () => {
  const line = newLine(3);
  const aged = { maxAgeMs: 6 * HOUR };
  advance(
    line,
    [join('old', aged), join('renewed', aged), join('alive', { ...aged, process: { pid: 9, start: 's' } })],
    0,
  );
  advance(line, [{ do: 'amend', id: 'renewed' }], 5 * HOUR);
  advance(line, [], 10 * HOUR);
  expect(holders(line).sort()).toEqual(['alive', 'renewed']);
});

test('a join that arrives after its own cancellation stays out', () => {
  const line = newLine();
  advance(line, [leave('a'), join('a')], 0);
  expect(line.all()).toEqual([]);
});

test('the queue refuses past its stated size', () => {
  const line = newLine();
  advance(
    line,
    Array.from({ length: MAX_PLACES + 2 }, (_, n) => join(`t${n}`)),
    0,
  );
  expect([line.places.length, line.whyGone(`t${MAX_PLACES + 1}`)]).toEqual([MAX_PLACES, QUEUE_FULL]);
});

const pick = fc.nat(40);
const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      op: fc.constant('join'),
      owner: fc.nat(4),
      units: fc.integer({ min: 1, max: 3 }),
      priority: fc.constantFrom('low', 'normal', 'high'),
    }),
  },
  { weight: 4, arbitrary: fc.record({ op: fc.constantFrom('leave', 'hold', 'resume'), pick }) },
  fc.record({ op: fc.constant('resize'), capacity: fc.integer({ min: 1, max: 4 }) }),
  fc.record({ op: fc.constant('time'), ms: fc.nat(2 * HOUR) }),
  fc.record({ op: fc.constantFrom('crash', 'repeat') }),
);

test('through any joins, holds, cancels and crashes: no double grant, no lost place, nobody starved', () => {
  const property = fc.property(fc.array(step, { maxLength: 120, size: 'max' }), (steps) => {
    let line = newLine(2);
    const copy = newLine(2);
    const expected = new Set<string>();
    let [now, made, last] = [0, 0, []];

    const apply = (commands) => {
      const before = new Map(line.all().map((ticket) => [ticket.id, ticket]));
      const changes = advance(line, commands, now);
      for (const change of changes) copy.apply(change);
      for (const command of commands) {
        if (command.do === 'join' && !before.has(command.ticket.id) && !line.whyGone(command.ticket.id))
          expected.add(command.ticket.id);
        if (command.do === 'leave') expected.delete(command.id);
      }
      for (const [id, { standing, owner, rank }] of before) {
        if (line.get(id) || !expected.has(id)) continue;
        // Unasked, only a held place may go: because it ran out, or to its own owner at the same rank.
        const heir = line.get(commands[0]?.ticket?.id);
        expect(standing.state).toBe('held');
        if (standing.until > now) expect(heir).toMatchObject({ owner, rank });
        expected.delete(id);
      }
      expect(new Set(line.all().map(({ id }) => id))).toEqual(expected);
      expect(copy.all()).toEqual(line.all());

      const granted = [...line.holders.values()].filter(({ id }) => before.get(id)?.standing.state !== 'granted');
      const { capacity } = line.settings;
      const head = line.places.find(({ standing, units }) => standing.state === 'waiting' && units <= capacity);
      if (granted.length > 0) expect(line.used).toBeLessThanOrEqual(capacity);
      if (head) expect(head.units).toBeGreaterThan(capacity - line.used);
      for (const ticket of head ? granted : []) expect(ticket.rank).toBeLessThanOrEqual(head.rank);
      expect(new Set([...line.holders.values()].map(({ standing }) => standing.lane)).size).toBe(line.holders.size);
      last = commands;
    };

    for (const { op, ...it } of steps) {
      const id = line.all()[it.pick % line.all().length]?.id ?? 'nobody';
      if (op === 'join') apply([join(`t${made++}`, { ...it, owner: `o${it.owner}` }, true)]);
      else if (op === 'repeat') apply(last);
      else if (op === 'crash') line = new Line(JSON.parse(JSON.stringify(line.snapshot())));
      else if (op === 'resize' || op === 'time') {
        line.settings = { ...line.settings, capacity: it.capacity ?? line.settings.capacity };
        now += it.ms ?? 0;
        apply([]);
      } else apply([{ do: op, id, forMs: 3 * HOUR, why: 'released' }]);
    }

    // Under a steady stream of urgent newcomers, everyone who waits now is still served.
    line.settings = { ...line.settings, capacity: 3 };
    const waiting = new Set(line.places.filter(({ standing }) => standing.state === 'waiting').map(({ id }) => id));
    for (let turns = waiting.size + 20; turns > 0 && waiting.size > 0; turns--) {
      now += AGEING / 4;
      advance(line, [join(`urgent${turns}`, { priority: 'high' }), ...holders(line).map(leave)], now);
      for (const id of holders(line)) waiting.delete(id);
    }
    expect([...waiting]).toEqual([]);
  });
  fc.assert(property, { seed: 20270102, numRuns: 60 });
});
