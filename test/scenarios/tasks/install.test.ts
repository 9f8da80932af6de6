import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVE, onFirstRun, TRACE, waitForFile } from '../../support/agents';
import { until, World } from '../../support/world';

const world = new World();
afterAll(() => world.close());

world.configure({
  pools: { agents: { capacity: 3 } },
  profiles: {
    ok: world.agent('ok', APPROVE),
    // It notes what it was given, and spoils it.
    dev: world.agent('dev', 'cat deps/version >"$WORLD/$LAYBY_TASK.saw"; echo spoilt >>deps/version; echo x >work'),
    bumps: world.agent('bumps', 'echo 2 >lock'),
    locks: world.agent('locks', 'echo $LAYBY_TASK >lock; git add lock'),
    breaks: world.agent('breaks', `${onFirstRun('echo broken >lock')}; ${TRACE}; echo 3 >lock`),
  },
});

function project(name: string, more = 'true', settings = {}) {
  const run = `echo ran >>"$WORLD/${name}.installs"; ! grep -e broken -e ==== lock && mkdir deps && cp lock deps/version && ${more}`;
  const install = { run, key: ['lock'], paths: ['deps'] };
  return world.makeRepo(name, { lock: '1\n', 'layby.yaml': { install, ...settings } });
}
const add = (cwd: string, developer = 'dev', ...flags: string[]) =>
  world.add('Work', ['--developer', developer, '--reviewer', 'ok', ...flags], { cwd });

test('tasks that start together share one run, through a crash, and each has its own copy', async () => {
  const cwd = project('shared', `echo x >generated && ${waitForFile('go')}`, { setup: 'test -e deps/version' });
  const ids = [await add(cwd), await add(cwd), await add(cwd)];
  await until(() => world.read('shared.installs') && ids.every((id) => existsSync(join(world.home, 'worktrees', id))));
  await world.crash(['daemon']);
  await world.query('status');
  world.write('go', '');
  for (const id of ids) {
    const { worktree, branch } = await world.reaches(id, 'done');
    expect(world.read(`${id}.saw`)).toBe('1\n');
    expect(world.read(join(worktree, 'deps/version'))).toBe('1\nspoilt\n');
    expect(statSync(join(worktree, 'deps/version')).nlink).toBe(1);
    expect(existsSync(join(worktree, 'generated'))).toBe(false);
    expect(world.git(cwd, 'diff', '--name-only', 'main', branch)).toBe('work');
  }
  expect(world.lines('shared.installs')).toHaveLength(1);
});

test("`check` sees the developer's dependencies, and no other task does", async () => {
  const cwd = project('bumped', 'true', {
    setup: 'touch deps/set-up',
    check: 'grep -qxf lock deps/version deps/set-up',
  });
  const { worktree } = await world.reaches(await add(cwd, 'bumps'), 'done');
  expect(world.read(join(worktree, 'deps/version'))).toBe('2\n');
  expect(existsSync(join(worktree, 'deps/set-up'))).toBe(true);

  // The same key, now on the base. What was installed beside an agent is not trusted.
  world.write(join(cwd, 'lock'), '2\n');
  world.git(cwd, 'commit', '-qam', 'Bump');
  await world.reaches(await add(cwd), 'done');
  expect(world.lines('bumped.installs')).toHaveLength(3);

  const cached = () => readdirSync(join(world.home, 'installs')).filter((name) => /^\w+$/.test(name)).length;
  const before = cached();
  await until(async () => (await world.query('prune')).installs === 1);
  expect(cached()).toBe(before - 1);
});

test('an install that the developer broke goes back to the developer', async () => {
  const id = await add(project('broken', 'true', { check: 'cmp lock deps/version' }), 'breaks');
  await world.reaches(id, 'done');
  expect(world.read(`${id}.developer.prompt`)).toMatch(/cannot be installed.*`install` exited with 1.*\nbroken/s);
});

test('key files in conflict after a merge go to the developer, and not to a person', async () => {
  const cwd = project('merged');
  const earlier = [await add(cwd, 'locks'), await add(cwd, 'locks')];
  const id = await add(cwd, 'locks', ...earlier.flatMap((each) => ['--after', each]));
  expect((await world.reaches(id, (task) => task.action || task.status === 'done')).action).toBeNull();
});

test('a failing run asks a person, with its log, and holds up no other task', async () => {
  const cwd = project('failing', '{ test -e "$WORLD/online" || { echo no network; exit 7; }; }');
  const first = await add(cwd);
  const { action } = await world.reaches(first, 'needs_human');
  expect(action.reason).toContain('`install` exited with 7');
  expect(world.read(action.log)).toContain('no network');

  world.write('online', '');
  await world.reaches(await add(cwd), 'done');
  await world.ok(['task', 'resume', first]);
  await world.reaches(first, 'done');
  expect(world.lines('failing.installs')).toHaveLength(2);
});
