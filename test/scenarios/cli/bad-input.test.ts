import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVE, DEVELOP } from '../../support/agents';
import { until, World } from '../../support/world';

const world = new World();
const config = {
  profiles: {
    dev: world.agent('dev', DEVELOP),
    ok: world.agent('ok', APPROVE),
    absent: { runtime: 'claude', bin: '/no/such/claude' },
  },
};
beforeEach(() => world.configure(config));
afterAll(() => world.close());

async function refused(args, message, options?, exit = 4) {
  const { code, receipt, stderr } = await world.run(args, options);
  expect({ code, stderr }).toEqual({ code: exit, stderr: '' });
  expect(receipt).toMatchObject({ schema_version: 1, outcome: 'error', error: expect.stringMatching(message) });
}

test('status, stop and help start no daemon', async () => {
  for (const args of [['status'], ['stop'], ['--help'], ['task', 'add', '--help'], ['--version']])
    expect((await world.run(args)).receipt.outcome).toBe('ok');
  expect(existsSync(join(world.home, 'lock'))).toBe(false);
});

test('a malformed config.yaml is named, with the daemon down and with it up', async () => {
  for (const running of [false, true]) {
    world.write('home/config.yaml', 'pools:\n  agents:\n    capacity: many\n');
    await refused(['task', 'list'], /config\.yaml, line 3: pools\.agents\.capacity/);
    expect((await world.ok(['status'])).running).toBe(running);
    world.configure(config);
    await world.ok(['start']);
  }
});

test('each bad request is one sentence, and leaves nothing behind', async () => {
  const bare = join(world.dir, 'bare');
  mkdirSync(bare);
  await refused(['task', 'add', 'x'], /not in a git repository/, { cwd: bare });
  world.git(bare, 'init');
  await refused(['task', 'add', 'x'], /no commit/, { cwd: bare });
  await refused(['task', 'add', 'x'], /layby\.yaml, line 1: chek: unknown key/, {
    cwd: world.makeRepo('typo', { 'layby.yaml': 'chek: x' }),
  });
  await refused(['task', 'add', 'x'], /rename layby\.yml/, { cwd: world.makeRepo('yml', { 'layby.yml': 'check: x' }) });
  await refused(['task', 'add', 'x'], /base "trunk"/, { cwd: world.makeRepo('base', { 'layby.yaml': 'base: trunk' }) });
  await refused(['task', 'add', 'x', '--colour'], /unknown option '--colour'/);
  await refused(['tusk'], /unknown command 'tusk'/);
  await refused(['task', 'add', ' '], /TITLE: must not be empty/);
  await refused(['task', 'add', 'x', '--reviewer', 'constructor'], /no profile "constructor"; use dev, ok/);
  await refused(['task', 'add', 'x', '--developer', 'absent'], /\/no\/such\/claude.* not found/);
  await refused(['task', 'add', 'x', '--max-rounds', '0'], /whole number/);
  await refused(['task', 'add', 'x', '--body-file', 'missing.md'], /missing\.md cannot be read/);
  await refused(['task', 'add', 'x', '--body-file', world.write('big.md', 'x'.repeat(200_001))], /limit of 200000/);
  await refused(['task', 'add', 'x', '--body-file', '/dev/zero'], /limit of 200000/);
  await refused(['task', 'add', 'x', '--body-file', world.write('blank.md', '\ufeff \r\n')], /blank\.md is empty/);
  await refused(['task', 'add', 'x', '--body-file', '-'], /--body-file - is empty/);
  await refused(['task', 'add', 'x', '--body-file', '-'], /not UTF-8/, { input: 'a\0b\0' });
  await refused(['task', 'add', 'x', '--after', 'ffff'], /no task "ffff"/, {}, 11);
  await refused(['task', 'show', 'ffff'], /no task "ffff"/, {}, 11);
  expect(readdirSync(world.home).filter((name) => ['tasks', 'env', 'worktrees'].includes(name))).toEqual([]);
  expect(world.git(world.repo, 'branch', '--list', 'layby/*')).toBe('');
});

test('a folder that has been deleted, as a pruned worktree is, is named as the cause', () => {
  const script = world.script('in-gone', 'mkdir gone && cd gone && rmdir ../gone && layby status');
  expect(spawnSync(script, { cwd: world.dir, env: world.env, encoding: 'utf8' })).toMatchObject({
    status: 4,
    stderr: expect.stringContaining('folder has been deleted'),
  });
});

test('a path that cannot be used is no internal error', () =>
  refused(['logs'], /ENOTDIR.*daemon\.log/, { env: { LAYBY_HOME: world.write('file', '') } }));

test('an interrupted follower ends with a receipt', async () => {
  const { child, output, done } = world.start(['logs', '--follow']);
  await until(() => output.stderr);
  child.kill('SIGINT');
  expect(await done).toMatchObject({ code: 130, receipt: { outcome: 'interrupted' } });
});

test.each([
  ['task add x --deliver fax', '--deliver: "fax" is not allowed; use branch, land or pr.'],
  ['task add x --accept=', '--accept: must not be empty.'],
  ['task add --issue=', '--issue: must not be empty.'],
  ['task add two words', expect.stringContaining('Put quotes around')],
  ['task resolve ffff nope', expect.stringMatching(/^CHOICE: "nope" is not allowed; use resume, close, /)],
  ['lock run x --hold-on-timeout 1.5h -- true', expect.stringMatching(/^--hold-on-timeout: "1.5h" is not a duration/)],
  ['lock run x ls -l', "unknown option '-l'. Put -- before the command that is to run."],
  ['stack run a/b -- true', expect.stringMatching(/^NAME: "a\/b" is not allowed; a name is/)],
  ['wait event:type=a --timeout 80h', '--timeout: "80h" is not allowed; a wait lasts at most 72h.'],
  ['wait lock:name=a,claim=yes', expect.stringContaining('claim: "yes" is not allowed; use true or false')],
])('`%s` is refused in the words of the command line', async (typed, error) => {
  const { code, receipt } = await world.run(typed.split(' '));
  expect([code, receipt]).toMatchObject([4, { error, recovery: `layby ${receipt.command} --help` }]);
});

test.each([
  ['task_show', '{}', 'id: it is missing; give text.'],
  ['task_show', '{"Id":"a"}', 'Id: unknown key; use id. id: it is missing; give text.'],
  ['task_add', '{}', 'A task needs a title, or an issue to take one from.'],
  [
    'lock_acquire',
    '{"name":"a","units":"2"}',
    'units: "2" is text; give a whole number from 1 to 10000, without quotes.',
  ],
  ['lock_acquire', '{', expect.stringContaining('--json-args is not JSON')],
])('the tool %s refuses %s in the words of its arguments', async (tool, input, error) => {
  const { code, receipt } = await world.run(['call', tool, '--json-args', input]);
  expect([code, receipt]).toMatchObject([4, { error, recovery: `layby help ${tool}` }]);
});

test.each(['-rf "$(touch pwned)" `id` \'q\'\n\u001b[2Jsecond line', '/clear $& {{branch}}'])(
  'the title %j stays text',
  async (title) => {
    const body = world.write('body.md', '\ufeffFirst\r\nSecond\r\n');
    const { task } = await world.ok(['task', 'add', '--reviewer', 'ok', '--body-file', body, '--wait', '--', title]);
    expect([task.title, task.body]).toEqual([title, 'First\nSecond']);
    expect(world.read(`${task.id}.developer.prompt`)).toMatch(/^You are/);
    expect(world.read(`${task.id}.developer.prompt`)).toContain(title);
    expect(world.git(world.repo, 'log', '-1', '--format=%s', task.branch)).toBe(title.replace('\n\u001b[2J', ' '));
    expect(world.git(world.repo, 'diff', '--name-only', 'main', task.branch)).toBe(`work-${task.id}.txt`);
    for (const args of [
      ['task', 'list'],
      ['task', 'show', task.id],
    ])
      expect((await world.spawn(args).done).stdout).not.toContain('\u001b');
  },
);
