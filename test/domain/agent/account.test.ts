import { accountOf, admits, advanceGate, openGate } from '../../../src/domain/agent/account';
import { iso } from '../../../src/domain/time';

const limits = { backoff_first: 15, backoff_longest: 600, unknown_reset: 1800, probe: 100 };
const close = (until, generation = 0) => ({
  do: 'close',
  generation,
  until: until && iso(until),
  window: null,
  reason: 'cap',
  limits,
});
const admit = (task, starting = false) => ({ do: 'admit', task, starting });

function cappedWith(...waiters) {
  const gate = openGate('a');
  advanceGate(gate, close(1000), 0);
  for (const task of waiters) advanceGate(gate, admit(task), 1);
  return gate;
}

test('at the reset one task probes, and its first reply opens the gate', () => {
  const gate = cappedWith('x', 'y', 'z');
  expect(advanceGate(gate, undefined, 999)).toBeUndefined();
  expect(advanceGate(gate, undefined, 1000)).toBe('x');
  expect(['x', 'y'].map((task) => admits(gate, task))).toEqual([true, false]);
  expect(advanceGate(gate, { do: 'lift', generation: 1 }, 1001)).toBeUndefined();
  expect(accountOf(gate, 1001)).toMatchObject({ state: 'open', waiting: 0 });
});

test('a probe that is cancelled or runs out has a successor', () => {
  const gate = cappedWith('x', 'y', 'z');
  advanceGate(gate, undefined, 1000);
  expect(advanceGate(gate, { do: 'withdraw', task: 'x' }, 1001)).toBe('y');
  expect(advanceGate(gate, undefined, 1101)).toBe('z');
});

test('a task with a slot takes over a probe that has not started, and not one that has', () => {
  const gate = cappedWith('x');
  advanceGate(gate, undefined, 1000);
  advanceGate(gate, admit('y', true), 1001);
  advanceGate(gate, admit('x', true), 1002);
  expect([admits(gate, 'y'), gate.waiters]).toEqual([true, ['x']]);
});

test("an older run's success lifts no newer cap, and its cap shortens none", () => {
  const gate = cappedWith();
  advanceGate(gate, { do: 'lift', generation: 0 }, 2);
  advanceGate(gate, close(500), 3);
  expect(gate.cap.until).toBe(iso(1000));
});

test('still capped after the reset backs off, and a cap with no reset waits the default', () => {
  const gate = cappedWith();
  const waits = [2000, 3000].map((now) => {
    advanceGate(gate, close(1000, gate.generation), now);
    return Date.parse(gate.cap.until) - now;
  });
  advanceGate(gate, close(null, gate.generation), 4000);
  expect([...waits, gate.cap.until]).toEqual([15, 30, iso(5800)]);
});
