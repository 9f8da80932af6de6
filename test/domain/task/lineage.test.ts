import { refuseChildren } from '../../../src/domain/task/lineage';

const chain = [{ id: 'root' }, { id: 'a', parent: 'root' }, { id: 'b', parent: 'a' }, { id: 'c', parent: 'b' }];
const children = (parent: string, length: number) =>
  Array.from({ length }, (_, index) => ({ id: `${parent}-${index}`, parent }));

test('three levels below a person are allowed, and the fourth is not', () => {
  for (const id of ['root', 'a', 'b']) expect(refuseChildren(chain, id, 1)).toBeUndefined();
  expect(refuseChildren(chain, 'c', 1)).toMatchObject({
    code: 'TASKS_TOO_DEEP',
    message: expect.stringContaining('root > a > b > c'),
  });
});

test("a family has at most 100 descendants, on whichever levels, and another's do not count", () => {
  const tasks = [...chain, ...children('root', 50), ...children('b', 46), { id: 'other' }, ...children('other', 9)];
  expect(refuseChildren(tasks, 'a', 1)).toBeUndefined();
  expect(refuseChildren(tasks, 'a', 2)?.code).toBe('TOO_MANY_TASKS');
  expect(refuseChildren([...tasks, ...children('a', 1)], 'root', 1)?.code).toBe('TOO_MANY_TASKS');
  expect(refuseChildren(tasks, 'other', 91)).toBeUndefined();
});
