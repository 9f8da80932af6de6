// A base that moves, and a branch that is changed from outside.
import { existsSync, renameSync, rmSync } from 'node:fs';
import { waitForFile } from '../../support/agents';
import { Workshop } from '../../support/repositories';
import { until } from '../../support/world';

const world = new Workshop({ pools: { agents: { capacity: 1 } } });
afterAll(() => world.close());

test('a queued task has no worktree, and starts from the new base; a rebase adds nothing to a diff', async () => {
  const repo = world.newRepo();
  const first = await world.work(
    repo,
    `echo 1 >a; git add a; git commit -qm A; ${waitForFile('moved')}; git rebase -q main`,
  );
  await until(() => world.developerRuns(first));
  const second = await world.work(repo, 'echo 1 >b');
  expect(existsSync((await world.reaches(second, 'agent_slot')).worktree)).toBe(false);
  const base = world.commit(repo, { theirs: '1\n' });
  world.write('moved', '');
  for (const [id, own] of [
    [first, 'a'],
    [second, 'b'],
  ]) {
    const task = await world.settled(id);
    expect(task).toMatchObject({ status: 'done', base_commit: base });
    expect(world.touched(task)).toEqual([own]);
    expect((await world.ok(['task', 'diff', id])).diff).not.toContain('theirs');
  }
});

test("a rebase onto any remote's copy of the base adds nothing to a diff, while it runs or after", async () => {
  const repo = world.newRepo();
  world.git(repo, 'update-ref', 'refs/remotes/upstream/main', world.commit(repo, { theirs: '1\n' }));
  world.git(repo, 'reset', '-q', '--hard', 'HEAD~');
  const rebase = 'echo 1 >a; git add a; git commit -qm A; git rebase -q upstream/main; touch "$WORLD/rebased"';
  const id = await world.work(repo, `${rebase}; ${waitForFile('looked')}`);
  await until(() => existsSync(`${world.dir}/rebased`));
  expect((await world.query('task diff', { id })).diff.match(/^\+\+\+ .*/gm)).toEqual(['+++ b/a']);
  world.write('looked', '');
  expect(world.touched(await world.settled(id))).toEqual(['a']);
});

test('work that went with a new clone of the repository is missed, and done again', async () => {
  const repo = world.newRepo({ 'layby.yaml': { check: 'test -f "$WORLD/recloned"' } });
  world.git(world.dir, 'clone', '-q', '--bare', repo, 'origin.git');
  const id = await world.work(repo, 'echo 1 >a; echo I added a.');
  const { branch } = await world.settled(id);
  rmSync(repo, { recursive: true });
  world.git(world.dir, 'clone', '-q', 'origin.git', repo);
  world.write('recloned', '');
  expect((await world.resolve(id, 'retry')).action.reason).toContain(`branch ${branch} main`);
  world.git(repo, 'branch', branch, 'main');
  const task = await world.resolve(id, 'resume');
  expect(task.status).toBe('done');
  expect(world.touched(task)).toEqual(['a']);
});

test('after a rebase, the range holds no copy of an earlier task', async () => {
  const repo = world.newRepo();
  const earlier = await world.settled(await world.work(repo, 'echo 1 >a'));
  world.commit(repo, { theirs: '1\n' });
  const id = await world.work(repo, 'echo 1 >b; git add b; git commit -qm B; git rebase -qf main', [
    '--after',
    earlier.id,
  ]);
  expect(world.touched(await world.settled(id))).toEqual(['b']);
});

test('conflicting earlier tasks go to the developer', async () => {
  const repo = world.newRepo();
  const earlier = [await world.work(repo, 'echo one >README.md'), await world.work(repo, 'echo two >README.md')];
  const id = await world.work(
    repo,
    'echo both >README.md',
    earlier.flatMap((other) => ['--after', other]),
  );
  const task = await world.settled(id);
  expect(task.status).toBe('done');
  expect(world.read(`${id}.developer.prompt`)).toMatch(/conflict[\s\S]*README\.md/i);
  expect(world.git(repo, 'show', `${task.branch}:README.md`)).toBe('both');
});

test('what was done to a branch is found before a run, with its fix', async () => {
  const repo = world.newRepo();
  const id = await world.work(repo, `echo $RUN >a; [ $RUN = 2 ] || { ${waitForFile('never')}; }`);
  const { worktree, branch } = await world.task(id);
  await until(() => world.read(`${worktree}/a`));
  const { head } = (await world.ok(['task', 'park', id, '--now'])).task;
  const reason = async () => (await world.resolve(id, 'resume')).action.reason;

  world.git(repo, 'branch', '-m', branch, 'mine');
  expect(await reason()).toContain(`branch -m mine ${branch}`);
  world.git(repo, 'branch', '-m', 'mine', branch);

  world.git(repo, 'update-ref', '-d', `refs/heads/${branch}`);
  expect(await reason()).toContain(`branch ${branch} ${head}`);
  world.git(repo, 'update-ref', `refs/heads/${branch}`, head);

  world.git(repo, 'checkout', '-q', '--ignore-other-worktrees', branch);
  expect(await reason()).toContain('checked out');
  world.git(repo, 'checkout', '-q', 'main');

  renameSync(repo, `${repo} moved`);
  expect(await reason()).toContain('no longer at');
  renameSync(`${repo} moved`, repo);

  expect((await world.resolve(id, 'resume')).status).toBe('done');
  expect(world.developerRuns(id)).toBe(2);
});
