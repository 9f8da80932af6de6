// Ordinary repositories that are more than a folder of files.
import { existsSync, rmSync } from 'node:fs';
import { waitForFile } from '../../support/agents';
import { Workshop } from '../../support/repositories';
import { until } from '../../support/world';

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

test('so it is with a file in a submodule that is not checked out, and with a stash', async () => {
  const repo = withSubmodule();
  world.git(repo, 'submodule', 'deinit', '-q', 'lib');
  rmSync(`${repo}/.git/modules`, { recursive: true });
  const id = await world.work(repo, '[ $RUN = 2 ] || { echo 1 >a; git stash -uq; }; echo 1 >lib/new');
  expect((await world.settled(id)).action.reason).toContain('it is a submodule');
  const { worktree } = await world.resolve(id, 'close');
  const reason = async () => (await world.query('prune', { ids: [id] })).kept[0].reason;
  expect(await reason()).toContain('stashed');
  world.git(worktree, 'update-ref', '-d', 'refs/worktree/stash');
  expect(await reason()).toContain('files: lib');
});

test("a submodule's commits and copied files come from the user's checkout, with no remote", async () => {
  const repo = world.newRepo({
    'layby.yaml': { copy: ['lib/local'], check: 'grep 2 lib/lib.txt && test -f lib/local' },
  });
  // A clone that becomes a submodule keeps its git folder.
  world.git(repo, 'clone', '-q', world.newRepo({ 'lib.txt': '1\n' }), 'lib');
  world.git(`${repo}/lib`, 'remote', 'set-url', 'origin', `${world.dir}/gone`);
  world.git(repo, 'submodule', 'add', '-q', `${world.dir}/gone`, 'lib');
  world.commit(repo, {});
  world.write(`${repo}/lib/local`, '1\n');
  const id = await world.work(repo, `${waitForFile('bumped')}; git merge -q main; echo 1 >a`);
  await until(() => world.developerRuns(id));
  world.write(`${repo}/lib/lib.txt`, '2\n');
  world.git(`${repo}/lib`, 'commit', '-qam', 'Two');
  world.commit(repo, {});
  world.write('bumped', '');
  const task = await world.settled(id);
  expect(task).toMatchObject({ action: null, status: 'done' });
  expect(world.touched(task)).toEqual(['a']);
});

test('a file from before .gitattributes converted it is not taken for work', async () => {
  const repo = world.newRepo({ 'old.txt': 'a\r\n' });
  world.write(`${repo}/.gitattributes`, '*.txt text\n');
  world.git(repo, 'add', '.gitattributes');
  world.git(repo, 'commit', '-qm', 'Convert');
  const task = await world.settled(await world.work(repo, 'touch old.txt; echo 1 >a'));
  expect(world.touched(task)).toEqual(['a']);
  expect((await world.query('prune', { ids: [task.id] })).kept).toEqual([]);
});

test('work outside a sparse checkout is committed and reviewed', async () => {
  const repo = world.newRepo({ 'in/a': '1\n', 'out/b': '1\n' });
  world.git(repo, 'sparse-checkout', 'set', 'in');
  const task = await world.settled(await world.work(repo, 'mkdir -p other out; echo 1 >other/new-file; echo 2 >out/b'));
  expect(world.touched(task)).toEqual(['other/new-file', 'out/b']);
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
