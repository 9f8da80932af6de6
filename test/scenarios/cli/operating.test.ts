import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isOnBattery } from '../../../src/system/power';
import { APPROVE, capFor, DEVELOP, TRACE, waitForFile } from '../../support/agents';
import { isRunning, until, World } from '../../support/world';

const world = new World();
const isMac = process.platform === 'darwin';
const configure = (more: object = {}) =>
  world.configure({
    ...more,
    profiles: {
      slow: world.agent('slow', `${TRACE}; ${waitForFile('$LAYBY_TASK.go')}; echo done >work.txt`),
      dev: world.agent('dev', DEVELOP),
      capped: world.agent('capped', capFor(3600)),
      rev: world.agent('rev', APPROVE),
    },
  });
const add = (developer: string, title = 'Write') => world.add(title, ['--developer', developer, '--reviewer', 'rev']);
const daemonPid = async () => (await world.run(['status'])).receipt.daemon?.pid;

beforeAll(() => {
  // It notes its flags, and runs its command as the real one does.
  const inhibitor = `echo "$$ $1" >>'${world.dir}/awake'; for last; do :; done; exec "$last"`;
  world.script(isMac ? 'caffeinate' : 'systemd-inhibit', inhibitor);
});
beforeEach(() => configure());
afterAll(() => world.close());

test('status --watch starts no daemon, follows changes, and outlasts a crash', async () => {
  const watcher = world.start(['status', '--watch']);
  const screens = () =>
    watcher.output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await until(() => screens().at(-1)?.running === false);
  expect(existsSync(join(world.home, 'daemon.log'))).toBe(false);

  const id = await add('slow');
  await until(() => screens().at(-1).tasks?.[0]?.status === 'developing');
  await world.crash();
  await until(() => !screens().at(-1).running);
  world.write(`${id}.go`, '');
  await world.ok(['start']);
  await until(() => screens().at(-1).finished_tasks === 1);
  watcher.child.kill('SIGINT');
  expect(await watcher.done).toMatchObject({ code: 130, receipt: { outcome: 'interrupted' } });
});

test('status stays one screen, with what needs a person on top', async () => {
  const first = await add('capped', 'The \u001b[31mfirst');
  await world.reaches(first, 'usage_cap');
  await world.ok(['task', 'park', first]);
  const ids = [];
  for (let count = 0; count < 10; count++) ids.push(await add('capped'));
  for (const id of ids) await world.reaches(id, 'usage_cap');

  const { stdout } = await world.spawn(['status']).done;
  const lines = stdout.split('\n');
  expect(lines.slice(2, 4)).toEqual([
    'Needs you',
    expect.stringMatching(`${first}  parked by hand since .*  The first$`),
  ]);
  expect(stdout).toContain('Tasks: 0 working, 10 waiting, 1 finished');
  expect(stdout).toContain('… and 2 more: layby task list');
  expect(lines.length).toBeLessThan(30);
  for (const id of [first, ...ids]) await world.ok(['task', 'cancel', id]);
});

// On battery the machine is rightly left to sleep, so there would be nothing to see.
(isOnBattery() ? test.skip : test)(
  'keep_awake holds through a cap, but not for a person or a dead daemon',
  async () => {
    const holder = () =>
      world
        .lines('awake')
        .map((line) => Number.parseInt(line, 10))
        .find(isRunning);
    expect(world.lines('awake')).toEqual([]);
    configure({ keep_awake: true });
    const id = await add('capped');
    await world.reaches(id, 'usage_cap');
    await until(holder);
    expect(world.lines('awake')[0]).toMatch(isMac ? / -s$/ : / --what=idle:sleep$/);

    await world.crash();
    await until(() => !holder());
    await world.ok(['start']);
    await until(holder);
    await world.ok(['task', 'park', id]);
    await until(() => !holder());
    await world.ok(['task', 'cancel', id]);
  },
);

test("a laptop's battery counts, and a mouse's does not", () => {
  const supplies = join(world.dir, 'supplies');
  world.write('supplies/mouse/uevent', 'POWER_SUPPLY_STATUS=Discharging\nPOWER_SUPPLY_SCOPE=Device\n');
  world.write('supplies/BAT0/uevent', 'POWER_SUPPLY_STATUS=Not charging\n');
  expect(isOnBattery(supplies)).toBe(false);
  world.write('supplies/BAT0/uevent', 'POWER_SUPPLY_STATUS=Discharging\n');
  expect(isOnBattery(supplies)).toBe(true);
});

test('a log over 10 MB is rotated, two are kept, and the daemon goes on writing', async () => {
  await world.ok(['stop']);
  world.write('home/daemon.log', 'big\n'.repeat(3 * 2 ** 20));
  world.write('home/daemon.log.1', 'older');
  world.write('home/daemon.log.2', 'oldest');
  await world.ok(['start']);
  await world.ok(['stop']);
  expect(world.read('home/daemon.log')).toMatch(/^\d{4}-.*stopped\n$/s);
  expect(statSync(join(world.home, 'daemon.log.1')).size).toBeGreaterThanOrEqual(12 * 2 ** 20);
  expect([world.read('home/daemon.log.2'), world.read('home/daemon.log.3')]).toEqual(['older', '']);
});

describe('the service', () => {
  const control = isMac ? 'launchctl' : 'systemctl';
  const manage = (status: number) =>
    world.script(control, `[ "$1" = print ] && exit 113; echo "$@" >>"$WORLD/orders"; echo no bus >&2; exit ${status}`);

  test('is not left half installed by a manager that refuses', async () => {
    manage(1);
    const { path, content } = await world.ok(['service', 'install', '--dry-run'], { env: { SECRET: 'hush' } });
    expect([content.includes(world.home), content.includes('hush'), world.read('orders')]).toEqual([true, false, '']);
    expect(await world.run(['service', 'install'])).toMatchObject({
      code: 10,
      receipt: { error: expect.stringContaining('no bus') },
    });
    expect(existsSync(path)).toBe(false);
  });

  test('is installed, started and removed through the manager', async () => {
    manage(0);
    const { path, result } = await world.ok(['service', 'install']);
    expect([result, path.startsWith(world.env.HOME)]).toEqual(['created', true]);
    expect(world.read(path)).toMatch(/KillMode=process|AbandonProcessGroup<\/key><true/);
    expect(world.lines('orders').at(-1)).toMatch(/^(--user restart layby-\w+\.service|bootstrap gui.*plist)$/);
    expect((await world.ok(['service', 'install'])).result).toBe('updated');
    expect((await world.ok(['service', 'uninstall'])).removed).toBe(true);
    expect((await world.ok(['service', 'uninstall'])).removed).toBe(false);
  });

  test('brings back a killed daemon, and its restart ends no agent', async () => {
    const first = world.spawn(['service', 'run']);
    await until(daemonPid);
    const id = await add('slow');
    await until(() => world.lines(`${id}.runs`).length > 0);
    await world.crash();
    await until(daemonPid);

    first.child.kill('SIGTERM');
    expect([(await first.done).code, await daemonPid()]).toEqual([0, undefined]);
    const second = world.spawn(['service', 'run']);
    await until(daemonPid);
    world.write(`${id}.go`, '');
    await world.reaches(id, 'done');
    expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'reviewer 1']);
    second.child.kill('SIGTERM');
    await second.done;
  });
});
