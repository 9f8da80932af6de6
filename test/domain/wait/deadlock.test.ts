import { findDeadlock, type WaitNode } from '../../../src/domain/wait/deadlock';

const find = (nodes: Record<string, WaitNode>) => findDeadlock(new Map(Object.entries(nodes)));

test('a chain is no deadlock', () => {
  expect(find({ a: { on: ['b'], since: 1 }, b: { on: ['c'], since: 2 } })).toBeUndefined();
});

test('a cycle begins with its latest member, and leaves out those who are only stuck behind it', () => {
  const nodes = {
    a: { on: ['b'], since: 1 },
    b: { on: ['c'], since: 3 },
    c: { on: ['a', 'free'], since: 2 },
    behind: { on: ['a'], since: 4 },
    last: { on: ['behind'], since: 5 },
  };
  expect(find(nodes)).toEqual(['b', 'c', 'a']);
});

test('a wait for any of several is stuck only if all of them are', () => {
  const a = { on: ['b', 'c'], needs: 1, since: 1 };
  expect(find({ a, b: { on: ['a'] } })).toBeUndefined();
  expect(find({ a, b: { on: ['a'] }, c: { on: ['b'] } })).toEqual(['a', 'b']);
});

test('a cycle through a pool is a deadlock only if the others cannot free enough', () => {
  const asking = (needs: number) => ({
    waiter: { on: ['pool'], since: 1 },
    pool: { on: ['stuck', 'working'], weights: [1, 2], needs },
    stuck: { on: ['waiter'] },
  });
  expect(find(asking(2))).toBeUndefined();
  expect(find(asking(3))).toEqual(['waiter', 'pool', 'stuck']);
});

test('a line of 20,000 behind a cycle is no trouble', () => {
  const line = Array.from({ length: 20_000 }, (_, index) => [`p${index + 1}`, { on: [`p${index}`] }]);
  const cycle = find({ ...Object.fromEntries(line), p0: { on: ['waiter'] }, waiter: { on: ['p20000'], since: 1 } });
  expect(cycle).toHaveLength(20_002);
});
