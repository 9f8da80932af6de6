import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitForFile } from '../../support/agents';
import { withEnoughTime } from '../../support/deadlines';
import { Fleet, type Host } from '../../support/fleet';
import { bare, leaseIn, leaseOf, projects, served, step } from '../../support/stacks';
import { isRunning, until } from '../../support/world';

// Linux has a whole range of loopback addresses, so one of them can stand for the server's own.
const ADDRESS = process.platform === 'linux' ? '127.0.0.2' : '127.0.0.1';
const fleet = new Fleet();
const pools = { stacks: { capacity: 1 } };
let laptop: Host;
let server: Host;
let project: ReturnType<typeof projects>;

const web = (more: object = {}) => served(server, { env: { URL: 'http://127.0.0.1:$PORT/' }, ...more });
const up = (on: string, ...more: string[]) => ['stack', 'up', '--host', on, ...more];
const reap = (id: string) => laptop.ok(['stack', 'done', id, '--reap']);
const received = () => server.lines('home/daemon.log').filter((line) => line.includes('receiving the bundle')).length;
const places = async () => (await laptop.query('lock list')).locks.flatMap(({ queue }) => queue);
const leftOf = (host: Host, id: string) =>
  ['files', 'definition.json', 'afar.json', `../../env/lease-${id}.json`].filter((name) =>
    existsSync(join(host.home, 'stacks', id, name)),
  );

const open = (more = {}) => server.amend({ fleet: { address: ADDRESS, env: { WORLD: server.dir }, ...more } });

beforeAll(async () => {
  await fleet.start();
  [laptop, server] = [fleet.host('laptop', { pools }), fleet.host('server', { pools })];
  open();
  project = projects(laptop);
  await Promise.all([laptop.ok(['start']), server.ok(['start'])]);
  await laptop.sees('server', 'live');
});
afterAll(() => fleet.close());

test("a stack runs on the named host from the caller's files, which are sent once, and can be reached", async () => {
  const where = project({ web: web({ ready: './check' }) }, { '.gitignore': '.env\n', '.env': 'SECRET=1' });
  laptop.write(join(where.cwd, 'check'), '#!/bin/sh\nenv >"$WORLD/seen.env"; ls -A >"$WORLD/seen.files"\n', 0o755);
  writeFileSync(join(where.cwd, '@seed.bin'), randomBytes(1_000_000));
  const lease = await laptop.ok(up('server'), { ...where, env: { ONLY_HERE: 'private' } });
  expect(lease).toMatchObject({ host: 'server', state: 'active', connection: { LAYBY_STACK_HOST: ADDRESS } });
  expect(lease.connection.URL).toBe(`http://${ADDRESS}:${lease.connection.PORT}/`);
  expect(await (await fetch(lease.connection.URL)).text()).toBe('ok');
  expect(server.lines('seen.files').sort()).toEqual(['.gitignore', '@seed.bin', 'README.md', 'check', 'layby.yaml']);
  expect(server.read('seen.env')).not.toContain('private');

  expect((await laptop.run(up('laptop'), where)).receipt.code).toBe('SLOT_ELSEWHERE');
  const script = 'fetch(process.env.URL).then((answer) => answer.text()).then(console.log)';
  const ran = await laptop.run(['stack', 'run', '--reap', '--', 'node', '-e', script], where);
  expect(ran).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ok/), receipt: { lease_id: lease.lease_id } });
  expect(server.lines(`${lease.lease_id}.steps`)).toEqual(['up', 'down']);
  await expect(fetch(lease.connection.URL)).rejects.toThrow();
  await until(() => [laptop, server].every((host) => leftOf(host, lease.lease_id).length === 0));

  await reap((await laptop.ok(up('server'), where)).lease_id);
  expect(received()).toBe(1);
  // A bundle that is not what its name says is not used.
  const bundles = join(server.home, 'bundles');
  for (const name of readdirSync(bundles)) truncateSync(join(bundles, name), 2_000_000);
  await reap((await laptop.ok(up('server'), where)).lease_id);
  expect(received()).toBe(2);
});

test('any takes this host first, then the other, and then keeps one place that moves to the first room', async () => {
  const [first, second, third, fourth] = [1, 2, 3, 4].map(() => project({ db: bare() }));
  const [here, there] = [await laptop.ok(up('any'), first), await laptop.ok(up('any'), second)];
  expect([here.host, there.host]).toEqual(['laptop', 'server']);

  const waiter = laptop.start(up('any'), third);
  const { lease_id } = await leaseOf(laptop, third, 'queued');
  await until(async () => (await places()).length === 1);
  const later = await laptop.ok(up('any', '--no-wait'), fourth);
  expect(await places()).toMatchObject([{ ticket: lease_id }, { ticket: later.lease_id }]);
  await laptop.ok(['stack', 'done', there.lease_id]);
  expect((await waiter.done).receipt).toMatchObject({ lease_id, host: 'server', state: 'active' });
  expect(await places()).toMatchObject([{ ticket: later.lease_id, host: 'laptop' }]);

  await laptop.ok(['host', 'drain', 'server']);
  await reap(lease_id);
  expect((await laptop.run(up('server'), second)).receipt.code).toBe('HOST_DRAINING');
  await laptop.ok(['host', 'drain', 'server', '--undo']);
  expect((await leaseIn(laptop, later.lease_id, 'active')).host).toBe('server');
  rmSync(fourth.cwd, { recursive: true });
  expect((await leaseIn(laptop, later.lease_id, 'reaped')).ended.cause).toBe('worktree_gone');
  await reap(here.lease_id);
});

test("a place in another host's line is held at the deadline, and a failure brings its log back", async () => {
  const holder = await server.ok(['stack', 'up'], projects(server)({ db: bare() }));
  const where = project({ db: bare({ up: 'echo no disk left; exit 1' }) });
  expect(await laptop.run(up('server', '--timeout', '1'), where)).toMatchObject({
    code: 2,
    receipt: { code: 'PARK_DEADLINE', queue_hold: { held: true }, recovery: 'layby stack up db --host server' },
  });
  await reap(holder.lease_id);
  expect(await laptop.run(up('server'), where)).toMatchObject({ code: 6, receipt: { log_tail: 'no disk left' } });
});

test('what could not work remotely is refused at once, and any then stays here', async () => {
  const [linked, large] = [project({ db: bare() }), project({ db: bare() }, { 'dump.sql': '' })];
  symlinkSync(join(laptop.dir, 'user'), join(linked.cwd, 'outside'));
  truncateSync(join(large.cwd, 'dump.sql'), 33 * 2 ** 20);
  const calling = project({ db: bare({ env: { HOOK: 'http://host.docker.internal:3000' } }) });
  for (const [where, code] of [
    [project({ db: bare({ calls_back: true }) }), 'NEEDS_CALLER'],
    [calling, 'NEEDS_CALLER'],
    [project({ db: bare({ files: ['../repo'] }) }), 'BUNDLE_REFUSED'],
    [linked, 'BUNDLE_REFUSED'],
    [large, 'BUNDLE_REFUSED'],
    [project({ db: bare({ units: 2 }) }), 'OVER_CAPACITY'],
  ] as const) {
    expect(await laptop.run(up('server'), where)).toMatchObject({ code: 4, receipt: { code } });
  }
  expect((await laptop.run(up('nowhere'), calling)).receipt.code).toBe('UNKNOWN_HOST');
  expect((await laptop.ok(['stack', 'list'])).leases).toEqual([]);
  const here = await laptop.ok(up('any'), calling);
  expect(here.host).toBe('laptop');
  await reap(here.lease_id);
});

test('a partition during provisioning heals with nothing leaked, and waiters are told once', async () => {
  const where = project({ web: web({ ready: `${step('ready')}; ${waitForFile('healed')}` }) });
  const asking = laptop.start(up('server'), where);
  const { lease_id } = await leaseOf(laptop, where, 'provisioning');
  await until(() => server.lines(`${lease_id}.steps`).includes('ready'));
  const wait = (...more: string[]) => ['wait', 'capacity:pool=stacks,slots>=1,host=server', ...more];
  const waiting = laptop.start(wait());
  open({ silent_after: '8s', sustained_after: '1s' });
  await server.ok(['host', 'list']);
  await server.freeze();
  await laptop.sees('server', 'silent');
  await until(() => [asking, waiting].every(({ output }) => output.stderr.includes('layby host forget server')));

  const brief = await withEnoughTime(2, async (seconds) => {
    const timeout = ['--timeout', String(seconds), '--allow-short-timeout', 'a test'];
    const result = await laptop.run(wait('--owner', 'brief', ...timeout));
    return result.receipt.capacity_source_sustained && result;
  });
  expect(brief).toMatchObject({
    code: 2,
    receipt: {
      capacity_source_stale: true,
      capacity_source_sustained: true,
      stale_since: { server: expect.any(String) },
    },
  });
  const pinned = await laptop.run(up('server', '--timeout', '1'), project({ db: bare() }));
  expect(pinned).toMatchObject({ code: 2, receipt: { capacity_source_stale: true } });
  const anywhere = await laptop.ok(['wait', 'capacity:pool=stacks,host=any']);
  expect(anywhere).toMatchObject({ matched: [{ host: 'laptop' }], capacity_source_stale: true });
  expect((await laptop.ok(['stack', 'status', lease_id])).state).toBe('provisioning');

  server.write('healed', '');
  open();
  server.thaw();
  expect((await asking.done).receipt).toMatchObject({ lease_id, state: 'active' });
  const pid = Number(server.read(`${lease_id}.pid`));
  await reap(lease_id);
  expect(isRunning(pid)).toBe(false);
  expect(server.lines(`${lease_id}.steps`).filter((name) => name !== 'ready')).toEqual(['up', 'down']);
  expect((await waiting.done).receipt).toMatchObject({ outcome: 'ok', matched: [{ host: 'server' }] });
  for (const { output } of [asking, waiting]) expect(output.stderr.match(/layby host forget server/g)).toHaveLength(1);
});

test('a lease cancelled while its host is down is torn down when that returns', async () => {
  const { lease_id } = await laptop.ok(up('server'), project({ web: web() }));
  const pid = Number(server.read(`${lease_id}.pid`));
  await server.ok(['stop']);
  await laptop.sees('server', 'silent');
  expect((await laptop.run(['stack', 'cancel', lease_id])).code).toBe(8);
  expect(isRunning(pid)).toBe(true);
  await server.ok(['start']);
  await leaseIn(laptop, lease_id, 'reaped');
  expect(isRunning(pid)).toBe(false);
});
