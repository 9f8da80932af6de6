import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { call } from '../../../src/client/call';
import { APPROVE, capFor, DEVELOP, onFirstRun } from '../../support/agents';
import { isRunning, ROOT, until, World } from '../../support/world';

let world: World;
beforeEach(() => {
  world = new World();
});
afterEach(() => world.close());

const WELL = { ok: true, problems: [], restarts: [] };

function configure(health: object) {
  const profiles = {
    dev: world.agent('dev', DEVELOP),
    brief: world.agent('brief', `${onFirstRun(capFor(4))}\n${DEVELOP}`),
    lasting: world.agent('lasting', `[ -e "$WORLD/reset" ] || { ${capFor(4)}; exit; }\n${DEVELOP}`),
    capped: world.agent('capped', capFor(3600)),
    rev: world.agent('rev', APPROVE),
  };
  const notify = { desktop: false, command: `echo "$LAYBY_NOTICE_TYPE: $LAYBY_NOTICE_TITLE" >>'${world.dir}/notices'` };
  world.configure({ profiles, notify, limits: { backoff_first: '4s' }, health: { check_every: '1s', ...health } });
}

const add = (developer: string) => world.add('Work', ['--developer', developer, '--reviewer', 'rev']);
const statusWhen = (test) =>
  until(async () => {
    const status = await call('status', {}, { env: world.env, cwd: world.repo, start: false }).catch(() => undefined);
    return status?.running && test(status.health) && status;
  }, String(test));
const alarms = () => world.lines('notices').filter((line) => line.startsWith('unwell'));
const findings = async () => (await world.run(['doctor'])).receipt.findings.filter(({ check }) => check === 'health');

test('a frozen server is found by doctor at once, and restarted, and every face says so', async () => {
  configure({});
  const { temporal, daemon } = await world.ok(['start']);
  expect(await findings()).toMatchObject([{ status: 'ok' }]);
  configure({ answer_within: '1h' });
  process.kill(temporal.pid, 'SIGSTOP');
  // On a starved machine, one look may prove nothing.
  await until(async () => (await findings())[0].status === 'fail');

  configure({ answer_within: '2s' });
  const status = await statusWhen(({ restarts }) => restarts.length);
  configure({});
  expect(status.health.restarts).toMatchObject([{ kind: 'server_silent', restarted: 'server' }]);
  await world.reaches(await add('dev'), 'done');
  expect([isRunning(temporal.pid), isRunning(daemon.pid)]).toEqual([false, true]);
  expect((await world.spawn(['status']).done).stdout).toMatch(/restarted its server at .* has not answered/);
  expect(await findings()).toMatchObject([{ status: 'warn' }]);
  expect(await until(() => alarms()[0])).toBe('unwell: layby restarted its server');
});

test('a new daemon does not adopt a frozen server', async () => {
  const { temporal } = await world.ok(['start']);
  await world.crash(['daemon']);
  process.kill(temporal.pid, 'SIGSTOP');
  expect((await world.ok(['start'])).temporal.pid).not.toBe(temporal.pid);
});

test('a sleep raises no alarm, however overdue it leaves a timer', async () => {
  configure({});
  const id = await add('brief');
  await until(() => world.read(`${id}.runs`));
  const { temporal, daemon } = await world.ok(['start']);
  const both = (signal) => [daemon, temporal].map(({ pid }) => process.kill(pid, signal));
  // The server goes first, so that the daemon falls asleep in the middle of a silence.
  configure({ answer_within: '10s', timer_within: '10s' });
  process.kill(temporal.pid, 'SIGSTOP');
  await sleep(2500);
  both('SIGSTOP');
  await sleep(11_000);
  both('SIGCONT');
  await world.reaches(id, 'done');
  expect(await world.ok(['status'])).toMatchObject({ health: WELL, temporal, daemon });
});

test('a server whose timers stand still is restarted, and the capped task wakes', async () => {
  configure({ timer_within: '2s' });
  const stall = '--dynamic-config-value history.timerProcessorSchedulerWorkerCount=0';
  const binary = `mkdir stalled && set -- "$@" ${stall}; exec "${world.env.LAYBY_TEMPORAL_BIN}" "$@"`;
  await world.ok(['start'], { env: { LAYBY_TEMPORAL_BIN: world.script('stalled', binary) } });
  const id = await add('lasting');
  const { health } = await statusWhen(({ restarts }) => restarts.length);
  configure({});
  world.write('reset', '');
  expect(health.restarts).toMatchObject([{ kind: 'timer_overdue', detail: expect.stringContaining('account/') }]);
  await world.reaches(id, 'done');
});

test('a daemon whose worker is stuck restarts itself, with no command to start it', async () => {
  configure({});
  const hang = `if (!require('worker_threads').isMainThread)
    setInterval(() => { while (require('fs').existsSync(process.env.WORLD + '/hang')); }, 50).unref();`;
  const args = ['--require', world.write('hang.js', hang), join(ROOT, 'dist/daemon.js')];
  const stuck = spawn(process.execPath, args, { env: world.env, stdio: 'ignore' });
  await statusWhen(() => true);
  const id = await add('capped');
  await world.reaches(id, 'usage_cap');
  world.write('hang', '');
  configure({ answer_within: '3s' });
  await until(() => !isRunning(stuck.pid));
  configure({});
  const { health } = await statusWhen(() => true);
  expect(health.restarts).toMatchObject([{ kind: 'worker_silent', restarted: 'daemon' }]);
  expect((await world.ok(['task', 'park', id])).task.status).toBe('needs_human');
});

test.each(['server', 'daemon'])('a %s over its ceiling is restarted once, and then reported', async (part) => {
  configure({ [`${part}_memory_mb`]: 20, restart_gap: '1h' });
  await world.run(['start']);
  const { health } = await statusWhen(({ ok }) => !ok);
  const kind = `${part}_memory`;
  expect(health).toMatchObject({
    problems: [{ kind, restart_at: expect.any(String) }],
    restarts: [{ kind, restarted: part }],
  });
  expect((await world.spawn(['status']).done).stdout).toMatch(/It is unwell[\s\S]*over its ceiling of 20 MB/);
  await until(() => alarms().length > 1);
  expect(alarms().sort()).toEqual(['unwell: layby is unwell', `unwell: layby restarted its ${part}`]);

  configure({});
  expect((await statusWhen(({ ok }) => ok)).health.restarts).toHaveLength(1);
});
