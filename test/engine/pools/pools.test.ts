import { DAY, HOUR } from '../../../src/domain/time';
import { Pools } from '../../../src/engine/pools/pools';
import { View } from '../../../src/engine/view/view';

test('a daemon forgets the pools that have ended, and only those', () => {
  const pools = new Pools(undefined, undefined, new View());
  const now = Date.now();
  const settings = { capacity: 1, ageingMs: HOUR };
  const held = { id: 't', owner: 'o', units: 1, rank: 0, serial: 1, standing: { state: 'held', until: now + DAY } };
  pools.applyStep('h/ended', { from: 0, seq: now - 2 * DAY, settings, changes: [] });
  pools.applyStep('h/lately', { from: 0, seq: now - HOUR, settings, changes: [] });
  pools.applyStep('h/held', { from: 0, seq: now - 2 * DAY, settings, changes: [{ put: held }] });
  pools.forgetEnded(now);
  expect(pools.ids()).toEqual(['h/lately', 'h/held']);
});
