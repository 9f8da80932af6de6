import { spawn } from 'node:child_process';
import { chmodSync, cpSync, existsSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVE, DEVELOP } from '../../support/agents';
import { startHook } from '../../support/hook';
import { isRunning, ROOT, until, World } from '../../support/world';

let world: World;
beforeEach(() => {
  world = new World();
  // So that no test asks this machine's own GitHub login or Docker engine.
  for (const name of ['gh', 'docker']) world.script(name, 'exit 1');
});
afterEach(() => world.close());

async function doctor(flags: string[] = [], env = {}) {
  const { code, receipt } = await world.run(['doctor', ...flags], { env });
  for (const finding of receipt.findings) if (finding.status !== 'ok') expect(finding.fix).toBeTruthy();
  const of = (check: string) => receipt.findings.filter((finding) => finding.check === check);
  return { code, receipt, of };
}

test('passes a fresh machine, and makes neither a home nor a daemon', async () => {
  rmSync(world.home, { recursive: true });
  const { code, of } = await doctor(['--fix']);
  expect(code).toBe(0);
  for (const check of ['node', 'git', 'temporal', 'config.yaml', 'layby.yaml', 'docker', 'permissions', 'daemon'])
    expect(of(check)).toMatchObject([{ status: 'ok' }]);
  expect(existsSync(world.home)).toBe(false);
});

test('names the line of a malformed file, an old git and a missing Temporal, all at once', async () => {
  world.write('home/config.yaml', 'keep_awake: false\npols: {}\n');
  world.write('repo/layby.yaml', 'check: [\n');
  world.script('git', 'echo git version 2.9.1');
  const { code, receipt, of } = await doctor([], { LAYBY_TEMPORAL_BIN: '/no/temporal' });
  expect([code, receipt.code]).toEqual([4, 'UNHEALTHY']);
  expect(of('config.yaml')).toMatchObject([{ status: 'fail', detail: expect.stringContaining('line 2: pols') }]);
  for (const check of ['layby.yaml', 'git', 'temporal']) expect(of(check)).toMatchObject([{ status: 'fail' }]);
});

test('names the programs that layby.yaml, git and layby itself call and lack', async () => {
  const check = 'cd web && A=1 no-runner "x; no-word" | cat; ./own; no-linter || true';
  world.write('repo/layby.yaml', JSON.stringify({ check }));
  world.git(world.repo, 'config', 'commit.gpgSign', 'true');
  world.git(world.repo, 'config', 'gpg.program', 'no-signer');
  const missing = async (env = {}) =>
    (await doctor([], env)).of('programs').map(({ status, detail }) => `${status} ${detail.split(' ')[0]}`);
  expect(await missing()).toEqual(['fail no-signer', 'fail no-runner', 'warn no-linter']);
  expect(await missing({ PATH: join(world.dir, 'bin') })).toContain('fail cp');
});

test('fails gh and Docker only where layby.yaml needs them', async () => {
  world.write('repo/layby.yaml', 'task: { deliver: pr }\nstacks: { db: { provider: compose, file: compose.yml } }');
  const { of } = await doctor();
  expect([...of('gh'), ...of('docker')]).toMatchObject([
    { status: 'fail', fix: 'gh auth login' },
    { status: 'fail', fix: 'start Docker' },
  ]);
});

test("checks each profile's program, login and keys, shows no key, and runs no command agent", async () => {
  const bin = world.script('cli', '[ "$1" = --version ] && echo 1.2.3 || [ -z "$CLAUDE_CONFIG_DIR" ]');
  const claude = { runtime: 'claude', bin, sandbox: false };
  const profiles = {
    first: claude,
    second: { ...claude, login_dir: '/logins/work' },
    billed: { ...claude, env: { ANTHROPIC_API_KEY: 'hush' } },
    gateway: { ...claude, env: { ANTHROPIC_BASE_URL: 'https://gateway.invalid' } },
    gone: { ...claude, bin: 'no-such-cli' },
    own: world.agent('own', 'touch "$WORLD/ran"'),
  };
  world.configure({ profiles });
  const { receipt, of } = await doctor([], { ANTHROPIC_API_KEY: 'hush' });
  expect(of('profile first')).toMatchObject([
    { status: 'ok', detail: '1.2.3, logged in' },
    { status: 'warn', detail: expect.stringMatching(/ANTHROPIC_API_KEY .* withholds/) },
  ]);
  expect(of('profile second')[0]).toMatchObject({
    status: 'fail',
    fix: `CLAUDE_CONFIG_DIR=/logins/work '${bin}' auth login`,
  });
  expect(of('profile billed')).toMatchObject([{ status: 'warn', detail: expect.stringContaining('billed') }]);
  expect(of('profile gateway')).toMatchObject([
    { status: 'fail', detail: expect.stringContaining('gateway.invalid'), fix: expect.stringContaining('pay_per_use') },
  ]);
  expect([...of('profile gone'), ...of('profile own')]).toMatchObject([{ status: 'fail' }, { status: 'ok' }]);
  expect([JSON.stringify(receipt).includes('hush'), existsSync(join(world.dir, 'ran'))]).toEqual([false, false]);
});

test('--fix closes the home and ends what a finished task and a killed daemon left, but no running agent', async () => {
  const dev = world.agent('dev', `${DEVELOP}; env | grep ^LAYBY_MARK >"$WORLD/marks"`);
  const busy = world.agent('busy', 'echo $$ >"$WORLD/busy"; exec sleep 600');
  world.configure({ profiles: { dev, busy, rev: world.agent('rev', APPROVE) } });
  await world.reaches(await world.add('Write', ['--developer', 'dev', '--reviewer', 'rev']), 'done');
  await world.add('Stay', ['--developer', 'busy', '--reviewer', 'rev']);
  const agent = await until(() => Number(world.read('busy')));
  const env = Object.fromEntries(world.lines('marks').map((line) => line.split('=')));
  const stray = spawn('/bin/sleep', ['600'], { env, stdio: 'ignore' });
  const { temporal } = await world.ok(['start']);
  await world.crash(['daemon']);
  chmodSync(world.home, 0o755);

  const before = await doctor();
  const detail = expect.stringMatching(`pid (${stray.pid}, ${temporal.pid}|${temporal.pid}, ${stray.pid})$`);
  expect(before.of('processes')).toMatchObject([{ status: 'warn', fixable: true, detail }]);
  expect(before.of('permissions')).toMatchObject([{ status: 'warn', fixable: true }]);
  expect(isRunning(stray.pid)).toBe(true);

  const after = await doctor(['--fix']);
  expect([...after.of('processes'), ...after.of('permissions')]).toMatchObject([{ fixed: true }, { fixed: true }]);
  expect([stray.pid, temporal.pid, agent].map(isRunning)).toEqual([false, false, true]);
  expect(statSync(world.home).mode & 0o777).toBe(0o700);
  expect((await world.ok(['status'])).running).toBe(false);
});

test('a failed teardown is told of, found, and done again by --fix', async () => {
  const hook = await startHook();
  world.configure({ notify: { desktop: false, webhook: hook.url } });
  const db = {
    provider: 'command',
    up: 'touch "$WORLD/up"',
    ready: 'test -e "$WORLD/up"',
    down: 'mv "$WORLD/may" "$WORLD/up" && rm "$WORLD/up"',
  };
  const cwd = world.makeRepo('stacked', { 'layby.yaml': { stacks: { db } } });
  const { lease_id: id } = await world.ok(['stack', 'up'], { cwd });
  expect(await world.run(['stack', 'done', id, '--reap'])).toMatchObject({
    code: 8,
    receipt: { help: 'layby help symptom failed-teardown' },
  });
  await until(() => hook.posts[0]);
  expect((await doctor()).of('stacks')).toMatchObject([{ status: 'warn', fix: `layby stack done ${id} --reap` }]);
  expect((await doctor(['--fix'])).of('stacks')).toMatchObject([{ status: 'warn', fixed: false }]);
  world.write('may', '');
  await doctor(['--fix']);
  expect((await world.ok(['stack', 'status', id])).state).toBe('reaped');
  expect(hook.posts).toMatchObject([{ type: 'teardown_failed', subject: `lease/${id}` }]);
  hook.close();
});

test('sees a daemon that is older than the command, and leaves it running', async () => {
  const old = join(world.dir, 'old');
  cpSync(join(ROOT, 'dist'), join(old, 'dist'), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(old, 'node_modules'));
  world.write('old/dist/build.json', JSON.stringify({ id: 'old', version: '0.0.1', at: 0 }));
  const starter = spawn(process.execPath, [join(old, 'dist/layby.js'), 'start'], { env: world.env, stdio: 'ignore' });
  await until(() => starter.exitCode === 0);
  expect((await doctor(['--fix'])).of('daemon')).toMatchObject([
    { status: 'warn', detail: expect.stringContaining('0.0.1') },
  ]);
  expect((await world.ok(['status'])).daemon.build.id).toBe('old');
});
