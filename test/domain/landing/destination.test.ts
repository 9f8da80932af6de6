import { destinationOf } from '../../../src/domain/landing/landing';
import type { Task } from '../../../src/domain/task/task';

const common = { git_dir: 'g', repo: 'r', after: [], status: 'done' };
const owner = { ...common, id: 'a', base: 'main', branch: 'feature', worktree: 'w', created_at: '1' };
const task = { ...common, id: 'b', base: 'feature', branch: 'more', created_at: '5' };

test.each([
  ['a person chose it, and it stays', {}, {}, true, 'feature'],
  ['a person made it again after its task had landed', { landed: { at: '2' } }, {}, true, 'feature'],
  ['it goes away', {}, {}, false, 'main'],
  ['its task is in line', { landing: {} }, {}, true, 'main'],
  ['its task has landed since', { landed: { at: '7' } }, {}, true, 'main'],
  ['its agent added the task', {}, { parent: 'a' }, true, 'main'],
])("where work lands whose base is another task's branch, if %s", (_, ofOwner, ofTask, stays, base) => {
  const all = [
    { ...owner, ...ofOwner },
    { ...task, ...ofTask },
  ] as unknown as Task[];
  expect(destinationOf(all[1], all, () => stays)).toEqual({ base, repo: 'r', after: base === 'main' ? ['a'] : [] });
});
