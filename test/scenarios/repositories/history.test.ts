// What goes on a task's branch, and what stays off it.
import { rmSync } from 'node:fs';
import { waitForFile } from '../../support/agents';
import { Workshop } from '../../support/repositories';
import { until } from '../../support/world';

const world = new Workshop({ limits: { repairs: 1 } });
afterAll(() => world.close());

const hook = (repo, name, body) => world.write(`${repo}/.git/hooks/${name}`, `#!/bin/sh\n${body}\n`, 0o755);
const messages = (task) => world.git(task.repo, 'log', '--format=%B', `${task.base_commit}..${task.branch}`);

test("what setup and check changed stays off the branch, even from the developer's own commit", async () => {
  const settings = { setup: 'echo churn >>lock', check: 'echo churn >>snapshot' };
  const repo = world.newRepo({ lock: '1\n', snapshot: '1\n', 'layby.yaml': settings });
  const task = await world.settled(await world.work(repo, 'echo 1 >a; git add -A; git commit -qm Mine; echo 1 >b'));
  expect(task.status).toBe('done');
  expect(world.touched(task)).toEqual(['a', 'b']);
  expect(world.developerRuns(task.id)).toBe(1);
});

test("a script's folder stays off the branch when the developer adds to it, and so does a hook's cache", async () => {
  const repo = world.newRepo({
    'layby.yaml': { setup: 'mkdir -p gen/deep; echo 1 | tee gen/x gen/deep/y', check: 'test -f b' },
  });
  hook(repo, 'pre-commit', 'echo 1 >.lintcache');
  const task = await world.settled(
    await world.work(repo, 'if [ $RUN = 1 ]; then echo 1 >gen/mine; else echo 1 >b; fi'),
  );
  expect(world.touched(task)).toEqual(['b', 'gen/mine']);
});

test('a check that regenerates a file fails until the developer has done so', async () => {
  const check = 'echo Comparing; cmp source generated || { cp source generated; echo Stale >/dev/stderr; exit 1; }';
  const repo = world.newRepo({ source: '1\n', generated: '1\n', 'layby.yaml': { check } });
  const task = await world.settled(await world.work(repo, 'echo 2 >source; [ $RUN = 1 ] || cp source generated'));
  expect(task.status).toBe('done');
  expect(world.touched(task)).toEqual(['generated', 'source']);
  expect(world.read(`${task.id}.developer.prompt`)).toMatch(
    /Comparing\n.*differ.*\nStale\n\nlayby: `check` changed generated/,
  );
});

test("a diff leaves out what setup changed, and a cancel saves a person's edit", async () => {
  const repo = world.newRepo({ lock: '1\n', 'layby.yaml': { setup: 'echo churn >>lock', check: 'false' } });
  const { id, worktree } = await world.settled(await world.work(repo, 'echo 1 >a'));
  world.write(`${worktree}/by-hand`, '1\n');
  expect((await world.query('task diff', { id })).diff.match(/^\+\+\+ .*/gm)).toEqual(['+++ b/a', '+++ b/by-hand']);
  expect(world.touched(await world.resolve(id, 'close'))).toEqual(['a', 'by-hand']);
});

test('`git clean` costs a task neither its copied files nor its hooks, and a copy outlives its original', async () => {
  const repo = world.newRepo({ '.hooks/README': '', 'layby.yaml': { copy: ['*.local'], check: 'test -f one.local' } });
  for (const name of ['one', 'two']) world.write(`${repo}/${name}.local`, 'password\n');
  world.write(`${repo}/.hooks/pre-commit`, 'test -f "$WORLD/allowed"', 0o755);
  world.git(repo, 'config', 'core.hooksPath', '.hooks');
  const id = await world.work(repo, 'git clean -qfdx; echo 1 >a');
  expect((await world.settled(id)).action.reason).toContain('pre-commit hook refused');
  rmSync(`${repo}/two.local`);
  world.write('allowed', '');
  const task = await world.resolve(id, 'retry');
  expect(task.status).toBe('done');
  expect(world.touched(task)).toEqual(['a']);
});

test('a file that the base has may move, however large', async () => {
  const repo = world.newRepo({ big: 'x'.repeat(11e6), 'old/.env.test': 'A=1\n' });
  const task = await world.settled(await world.work(repo, 'mv big large; mv old new'));
  expect(task.status).toBe('done');
  expect(world.touched(task)).toEqual(['large', 'new/.env.test']);
});

test('a copied file that was added by force goes back, until a person accepts it', async () => {
  const repo = world.newRepo({ '.gitignore': 'local.yml\n', 'layby.yaml': { copy: ['local.yml'] } });
  world.write(`${repo}/local.yml`, 'password: 1\n');
  const id = await world.work(repo, 'git add -f local.yml');
  expect((await world.settled(id)).action.reason).toContain('a file of `copy`');
  expect(world.touched(await world.resolve(id, 'accept'))).toEqual(['local.yml']);
});

test('no commit keeps a large file, a dependency, a credential or a repository', async () => {
  const strays = `head -c 11000000 /dev/zero >big; mkdir node_modules; echo 1 >node_modules/x; echo A=1 >.env
    mkdir -p env/bin; echo 1 | tee env/pyvenv.cfg env/bin/activate; ln -s /tmp .venv
    echo "token=ghp_$(printf %036d 7)" >notes; echo A= >.env.example; git add -A; git commit -qm All
    git init -q nested; git -C nested commit -q --allow-empty -m One`;
  const id = await world.work(
    world.newRepo(),
    `if [ $RUN = 1 ]; then ${strays}; else rm -rf big node_modules env .venv .env notes nested; fi`,
  );
  const task = await world.settled(id);
  expect(task.status).toBe('done');
  expect(world.touched(task)).toEqual(['.env.example']);
  for (const path of ['big', 'node_modules', 'env', '.venv', '.env', 'notes', 'nested'])
    expect(world.read(`${id}.developer.prompt`)).toContain(`"${path}"`);
});

test('a person accepts a file that the developer insists on, at no further run', async () => {
  const id = await world.work(world.newRepo(), 'echo A=1 >.env; echo The tests need it.');
  const { action } = await world.settled(id);
  expect(action).toMatchObject({ choices: ['retry', 'accept', 'close'], reason: expect.stringContaining('need it') });
  const task = await world.resolve(id, 'accept');
  expect(task).toMatchObject({ status: 'done', accepted: [{ what: 'files' }] });
  expect(world.touched(task)).toEqual(['.env']);
  expect(world.developerRuns(id)).toBe(2);
});

test('the commit has the explanation, and satisfies a formatter and a linter of messages', async () => {
  const repo = world.newRepo();
  hook(repo, 'pre-commit', 'echo formatted >a; git add a');
  hook(
    repo,
    'commit-msg',
    `head -1 "$1" | grep -qE '^(feat|fix|chore): ' && { grep -q ^Signed-off-by "$1" || { echo No sign-off; exit 1; }; }`,
  );
  const task = await world.settled(await world.work(repo, 'echo raw >a; echo feat: add a; echo; echo It was missing.'));
  expect(task.status).toBe('done');
  expect(world.git(repo, 'show', `${task.branch}:a`)).toBe('formatted');
  expect(messages(task)).toMatch(/^feat: add a\n\nIt was missing\.[\s\S]*Signed-off-by/);
  expect(world.developerRuns(task.id)).toBe(1);
});

test('a hook that refuses goes to the developer, and then to a person', async () => {
  const repo = world.newRepo();
  hook(repo, 'pre-commit', 'echo Tabs are banned; exit 1');
  const id = await world.work(repo, 'echo $RUN >a');
  expect((await world.settled(id)).action.reason).toContain('pre-commit hook refused');
  expect(world.read(`${id}.developer.prompt`)).toContain('Tabs are banned');
  const task = await world.resolve(id, 'accept');
  expect(task).toMatchObject({ status: 'done', accepted: [{ what: 'hooks' }] });
  expect(world.touched(task)).toEqual(['a']);
});

test("a save is folded into the finished commit, with a person's edit", async () => {
  const id = await world.work(world.newRepo(), `echo 1 >file-$RUN; [ $RUN = 2 ] || { ${waitForFile('never')}; }`);
  const { worktree } = await world.task(id);
  await until(() => world.read(`${worktree}/file-1`));
  const { task: parked } = await world.ok(['task', 'park', id, '--now']);
  expect(messages(parked)).toContain('Unfinished');
  world.write(`${worktree}/by-hand`, '1\n');
  const task = await world.resolve(id, 'resume');
  expect(messages(task)).not.toContain('Unfinished');
  expect(world.touched(task)).toEqual(['by-hand', 'file-1', 'file-2']);
});
