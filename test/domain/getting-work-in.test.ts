import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { takeFiring } from '../../src/domain/orders/order';
import { textAt } from '../../src/domain/remote/labels';
import { attachmentName } from '../../src/domain/task/attached-files';
import { branchNameProblem } from '../../src/domain/task/branch-name';

test("an attachment's name is one plain, new file name", () => {
  const given = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 300, size: 'max' }),
    fc.constantFrom('..', '../A.PNG', 'a.png', '.env', '-rf', ''),
  );
  const holds = (names) => {
    const taken = [];
    for (const name of names) taken.push(attachmentName(name, taken));
    expect(new Set(taken.map((name) => name.toLowerCase())).size).toBe(names.length);
    for (const name of taken) {
      expect(name).toMatch(/^[^.\s/-][^\s/]*$/);
      expect(Buffer.byteLength(name)).toBeLessThan(240);
    }
  };
  fc.assert(fc.property(fc.array(given), holds), { seed: 1 });
});

test('git takes every name for a branch that layby does', () => {
  const names = fc.string({
    unit: fc.constantFrom('a', 'é', '.', '/', '-', '@', '{', '.lock', 'HEAD', '#'),
    minLength: 1,
    maxLength: 5,
  });
  const taken = fc.sample(names, { seed: 1, numRuns: 200 }).filter((name) => !branchNameProblem(name));
  expect(taken.length).toBeGreaterThan(10);
  expect(taken.filter((name) => spawnSync('git', ['check-ref-format', '--branch', name]).status !== 0)).toEqual([]);
  expect(
    ['layby', 'layby/abcd1234', 'refs/heads/x', 'a;b', 'x'.repeat(201)].filter((name) => !branchNameProblem(name)),
  ).toEqual([]);
});

test('firings that were missed count as one, and the next counts again', () => {
  const schedule = { due: null, firedAt: 0 };
  const taken = [
    [10, 35],
    [20, 35],
    [30, 36],
    [40, 40],
  ].flatMap(([scheduledAt, now]) => {
    schedule.due = null;
    takeFiring(schedule, scheduledAt, now);
    return schedule.due ?? [];
  });
  expect(taken).toEqual([10, 40]);
});

test("an issue's earlier text is given only where it is certain", () => {
  const revisions = [
    { at: 30, text: 'third' },
    { at: 20, text: 'second' },
    { at: 10, text: 'first' },
  ];
  expect([10, 15, 20, 25].map((time) => textAt(time, revisions, 'third'))).toEqual([
    'first',
    'first',
    undefined,
    'second',
  ]);
  expect(textAt(25, revisions, 'not the latest revision')).toBeUndefined();
  expect(textAt(15, revisions.slice(0, 2), 'third')).toBeUndefined();
});
