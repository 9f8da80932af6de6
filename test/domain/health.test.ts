import { healthSettings } from '../../src/config/health';
import { nextRestart } from '../../src/domain/health';
import { HOUR, iso, MINUTE } from '../../src/domain/time';

const settings = healthSettings.parse({});
const at = Date.parse('2030-01-01');
const last = (in_vain: number) => ({ at: iso(at), in_vain }) as never;

test('restarts that do not help come ever further apart, and a spell of health starts afresh', () => {
  const soon = at + 15_000;
  expect(nextRestart(undefined, soon, settings)).toEqual({ at: soon, inVain: 0 });
  expect([0, 1, 2, 2000].map((n) => nextRestart(last(n), soon, settings).at - at)).toEqual([
    2 * MINUTE,
    4 * MINUTE,
    8 * MINUTE,
    6 * HOUR,
  ]);
  expect(nextRestart(last(5), at + 7 * MINUTE, settings)).toEqual({ at: at + 7 * MINUTE, inVain: 0 });
});

test('a restart that a clock which was put back left in the future holds no other up', () => {
  expect(nextRestart(last(0), at - HOUR, settings).at).toBe(at - HOUR);
});
