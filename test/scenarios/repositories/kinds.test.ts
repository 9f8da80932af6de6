// Ordinary repositories that are more than a folder of files.
import { existsSync } from 'node:fs';
import { Workshop } from '../../support/repositories';

const world = new Workshop();
afterAll(() => world.close());

function withSubmodule() {
  const [library, repo] = [world.newRepo({ 'lib.txt': '1\n' }), world.newRepo()];
  world.git(repo, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library, 'lib');
  world.commit(repo, { 'layby.yaml': 'check: test -f lib/lib.txt\n' });
  return repo;
}

test('a submodule is in both checkouts, and does not stop prune', async () => {
  const task = await world.settled(await world.work(withSubmodule(), 'echo 1 >a'));
  expect(task.status).toBe('done');
  expect(world.read(`${task.id}.seen`)).toContain('lib.txt');
  expect(await world.ok(['prune', task.id])).toMatchObject({ kept: [], removed: [{ task_id: task.id }] });
});

test('an edit inside a submodule is neither called done nor pruned', async () => {
  const id = await world.work(withSubmodule(), 'echo 2 >lib/lib.txt; echo 1 >a');
  expect((await world.settled(id)).action.reason).toContain('it is a submodule');
  const { worktree } = await world.resolve(id, 'close');
  expect((await world.ok(['prune', id])).kept).toHaveLength(1);
  expect(world.read(`${worktree}/lib/lib.txt`)).toBe('2\n');
});

test('work outside a sparse checkout is committed and reviewed', async () => {
  const repo = world.newRepo({ 'in/a': '1\n', 'out/b': '1\n' });
  world.git(repo, 'sparse-checkout', 'set', 'in');
  const task = await world.settled(await world.work(repo, 'mkdir -p other; echo 1 >other/new-file'));
  expect(world.touched(task)).toEqual(['other/new-file']);
  expect(world.read(`${task.id}.seen`)).toContain('new-file');
  expect(existsSync(`${repo}/out`)).toBe(false);
});

test("a bare clone's task has the committed check", async () => {
  const bare = `${world.dir}/bare.git`;
  world.git(world.dir, 'clone', '-q', '--bare', world.newRepo({ 'layby.yaml': { check: 'test -f a' } }), bare);
  const task = await world.settled(await world.work(bare, 'echo 1 >a'));
  expect(task.status).toBe('done');
  expect(task.events).toContainEqual(expect.objectContaining({ type: 'check_passed' }));
});

test('safe.bareRepository=explicit is no obstacle', async () => {
  world.write('user/.gitconfig', '[safe]\nbareRepository = explicit\n');
  const task = await world.settled(await world.work(world.newRepo(), 'echo 1 >a'));
  expect(world.touched(task)).toEqual(['a']);
  expect((await world.ok(['prune', task.id])).removed).toHaveLength(1);
});
