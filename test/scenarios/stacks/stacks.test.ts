import { once } from 'node:events';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { waitForFile } from '../../support/agents';
import { withEnoughTime } from '../../support/deadlines';
import { bare, leaseIn, leaseOf, projects, served, step } from '../../support/stacks';
import { isRunning, until, World } from '../../support/world';

const world = new World({ pools: { stacks: { capacity: 100 } } });
const project = projects(world);
afterAll(() => world.close());

const pidOf = (id) => Number(world.read(`${id}.pid`));
const steps = (id) => world.lines(`${id}.steps`);
const up = (at, ...flags) => world.ok(['stack', 'up', ...flags], at);
const usedIn = async (pool) => (await world.ok(['lock', 'list'])).locks.find(({ name }) => name === pool)?.used ?? 0;

test('a stack comes up, is adopted again from idle, and is proven gone', async () => {
  const at = project({ db: served(world, { env: { URL: 'http://127.0.0.1:${PORT}/$WHO', PASSWORD: 'a$b' } }) });
  const first = await up({ ...at, env: { WHO: 'me' } });
  const { lease_id: id, connection } = first;
  expect(first).toMatchObject({ state: 'active', stack: 'db', slot: 'default', adopted: false });
  expect(connection).toMatchObject({ URL: `http://127.0.0.1:${connection.PORT}/me`, PASSWORD: 'a$b' });
  expect(await (await fetch(connection.URL)).text()).toBe('ok');
  expect((await world.ok(['status'])).leases).toMatchObject([{ lease_id: id, state: 'active' }]);
  const { usage, expires_at } = await world.ok(['stack', 'touch', id.slice(0, 6).toUpperCase()]);
  expect(usage.memory_bytes).toBeGreaterThan(5 * 2 ** 20);
  expect(expires_at > first.expires_at).toBe(true);

  expect(await world.ok(['stack', 'done', id])).toMatchObject({ state: 'idle' });
  expect(await up(at)).toMatchObject({ lease_id: id, state: 'active', adopted: true, connection });
  expect(await world.ok(['stack', 'done', id, '--reap'])).toMatchObject({ state: 'reaped' });
  expect(steps(id)).toEqual(['up', 'down']);
  expect(isRunning(pidOf(id))).toBe(false);
  expect(existsSync(join(world.home, 'stacks', id, 'data'))).toBe(false);
  expect(await world.ok(['stack', 'cancel', id])).toMatchObject({ state: 'reaped' });
  expect((await world.run(['stack', 'touch', id])).code).toBe(9);

  const [again, other] = await Promise.all([up(at), up(at, '--slot', 'second')]);
  expect(again.lease_id).not.toBe(id);
  expect(again.connection).toMatchObject({ PORT: connection.PORT, COMPOSE_PROJECT_NAME: first.project });
  expect(other.connection.PORT).not.toBe(connection.PORT);
  expect(other.project).not.toBe(first.project);
});

test('a folder outside git can have a stack, also below an empty .git', async () => {
  mkdirSync(join(world.dir, 'loose/.git'), { recursive: true });
  const cwd = dirname(world.write('loose/app/layby.yaml', stringify({ stacks: { db: bare() } })));
  expect(await up({ cwd })).toMatchObject({ worktree: cwd, owner: cwd });
});

test('calls that race for one slot share one lease', async () => {
  const at = project({ db: bare() });
  const receipts = await Promise.all([up(at), up(at), up(at)]);
  expect(new Set(receipts.map(({ lease_id }) => lease_id)).size).toBe(1);
  expect(steps(receipts[0].lease_id)).toEqual(['up']);
});

test('a stack that has died, or whose definition has changed, is flagged while in use and rebuilt once idle', async () => {
  const at = project({ db: served(world) });
  const { lease_id: dead } = await up(at);
  expect((await up(at)).unhealthy).toBeUndefined();
  process.kill(pidOf(dead), 'SIGKILL');
  await until(() => !isRunning(pidOf(dead)));
  const warned = await world.run(['stack', 'run', '--', 'true'], at);
  expect(warned.receipt).toMatchObject({ lease_id: dead, unhealthy: 'its processes had stopped' });
  expect(warned.stderr).toContain(`layby stack done ${dead}`);
  await world.ok(['stack', 'done', dead]);
  const { lease_id: old, adopted } = await up(at);
  expect(adopted).toBe(false);
  expect((await leaseIn(world, dead, 'reaped')).ended.cause).toBe('unhealthy');

  world.write(join(at.cwd, 'layby.yaml'), stringify({ stacks: { db: bare({ down: step('new-down') }) } }));
  expect(await up(at)).toMatchObject({ lease_id: old, outdated: true });
  await world.ok(['stack', 'done', old]);
  expect((await up(at)).lease_id).not.toBe(old);
  expect((await leaseIn(world, old, 'reaped')).ended.cause).toBe('redefined');
  expect(steps(old)).toEqual(['up', 'down']);
});

describe('stack run', () => {
  test('gives the connection and the exit code, and leaves the stack as it found it', async () => {
    const at = project({ db: bare({ ports: ['PORT'] }) });
    const { code, stdout, receipt } = await world.run(
      ['stack', 'run', '--', 'sh', '-c', 'echo "on $PORT"; exit 3'],
      at,
    );
    expect(code).toBe(3);
    expect(stdout).toContain(`on ${receipt.connection.PORT}\n`);
    expect(receipt).toMatchObject({ state: 'idle', exit_code: 3 });

    await up(at);
    const nested = ['stack', 'run', 'db', '--', 'layby', 'stack', 'run', '--reap', '--', 'true'];
    expect(await world.ok(nested, at)).toMatchObject({ lease_id: receipt.lease_id, state: 'active' });
    expect(await world.ok(['stack', 'run', '--reap', '--', 'true'], at)).toMatchObject({ state: 'reaped' });
    expect(steps(receipt.lease_id)).toEqual(['up', 'down']);
  });

  test('a second command waits its turn, also when the layby around the first is killed', async () => {
    const at = project({ db: bare() });
    const note = (word) => `echo ${word} >>"$WORLD/turns"`;
    const first = world.start(
      ['stack', 'run', '--', 'sh', '-c', `${note('a')}; ${waitForFile('a.go')}; ${note('b')}`],
      at,
    );
    await until(() => world.read('turns'));
    const second = world.start(['stack', 'run', '--', 'sh', '-c', note('c')], at);
    await until(() => second.output.stderr.includes('number 1 in line'));
    first.child.kill('SIGKILL');
    const late = await world.run(['stack', 'run', '--timeout', '1', '--', 'true'], at);
    expect(late).toMatchObject({ code: 2, receipt: { code: 'PARK_DEADLINE', queue_hold: { held: true } } });
    world.write('a.go', '');
    const { receipt } = await second.done;
    expect(world.lines('turns')).toEqual(['a', 'b', 'c']);
    await leaseIn(world, receipt.lease_id, 'idle');
  });

  test('a command keeps its lease past the idle-ttl, and is ended with exit 9 when the lease is cancelled', async () => {
    const at = project({ db: bare() });
    const script = `echo $$ >"$WORLD/runner.pid"; ${waitForFile('never')}`;
    const running = world.start(['stack', 'run', '--idle-ttl', '1', '--', 'sh', '-c', script], at);
    await until(() => world.read('runner.pid'));
    // This one's expiry shows that the time has passed.
    const abandoned = await up(at, '--slot', 'clock', '--idle-ttl', '2');
    expect((await leaseIn(world, abandoned.lease_id, 'reaped')).ended.cause).toBe('expired');

    await world.ok(['stack', 'cancel', (await leaseOf(world, at, 'active')).lease_id]);
    expect(await running.done).toMatchObject({ code: 9, receipt: { code: 'LEASE_LOST' } });
    expect(isRunning(pidOf('runner'))).toBe(false);
  });
});

test('an idle stack is reaped at its idle-ttl, and any stack whose worktree is gone', async () => {
  const { lease_id: idle } = await world.ok(['stack', 'run', '--idle-ttl', '1', '--', 'true'], project({ db: bare() }));
  const at = project({ db: served(world, { down: './not-there-any-more' }) });
  const { lease_id: orphan } = await up(at);
  rmSync(at.cwd, { recursive: true });
  expect((await leaseIn(world, idle, 'reaped')).ended.cause).toBe('expired');
  expect((await leaseIn(world, orphan, 'reaped')).ended.cause).toBe('worktree_gone');
  expect(isRunning(pidOf(orphan))).toBe(false);
});

describe('provisioning', () => {
  const stuck = () => served(world, { pool: 'stuck', up: `${served(world).up}; ${waitForFile('never')}` });

  test('a failed up is rolled back, and exits 6 with the end of its log', async () => {
    const at = project({
      db: served(world, { up: `${served(world).up}; echo no such role >&2; exit 5`, down: 'false' }),
    });
    const { code, receipt } = await world.run(['stack', 'up'], at);
    expect(code).toBe(6);
    expect(receipt).toMatchObject({ code: 'PROVISION_FAILED', state: 'reaped', log_tail: 'no such role' });
    expect(receipt.error).toContain('exited with 5');
    expect(isRunning(pidOf(receipt.lease_id))).toBe(false);
  });

  test.each([
    ['up', bare({ up: `echo still waiting; ${waitForFile('never')}` })],
    ['ready', bare({ ready: 'echo still waiting; false' })],
  ])('the timeout ends a hanging `%s`', async (what, db) => {
    const { code, receipt } = await withEnoughTime(2, async (seconds) => {
      const result = await world.run(['stack', 'up', '--provision-timeout', String(seconds)], project({ db }));
      return result.receipt.log_tail && result;
    });
    expect(code).toBe(6);
    expect(receipt).toMatchObject({ code: 'PROVISION_TIMEOUT', state: 'reaped', log_tail: 'still waiting' });
    expect(receipt.error).toContain(`\`${what}\` did not`);
    expect(steps(receipt.lease_id)).toContain('down');
  });

  test.each([
    ['cancel', 6],
    ['Ctrl-C', 130],
  ])('%s in the middle of it leaves nothing', async (how, code) => {
    const at = project({ db: stuck() });
    const waiter = world.start(['stack', 'up'], at);
    const { lease_id: id } = await leaseOf(world, at, 'provisioning');
    await until(() => pidOf(id) && waiter.output.stderr.includes(id));
    if (how === 'cancel') await world.ok(['stack', 'cancel', id]);
    else waiter.child.kill('SIGINT');
    expect(await waiter.done).toMatchObject({ code, receipt: { lease_id: id } });
    await leaseIn(world, id, 'reaped');
    expect(isRunning(pidOf(id))).toBe(false);
    expect(await usedIn('stuck')).toBe(0);
  });

  test('goes on through a crash, runs up once, and is not bound by the timeout for the line', async () => {
    const at = project({ db: bare({ up: `${step('up')}; ${waitForFile('crash.go')}` }) });
    const waiter = world.start(['stack', 'up', '--timeout', '1'], at);
    const { lease_id: id } = await leaseOf(world, at, 'provisioning');
    await until(() => steps(id).length > 0 && waiter.output.stderr.includes(id));
    await world.crash();
    world.write('crash.go', '');
    const { code, receipt } = await waiter.done;
    expect([code, receipt.lease_id, receipt.state]).toEqual([0, id, 'active']);
    expect(receipt.incident.outages.length).toBeGreaterThan(0);
    expect(steps(id)).toEqual(['up']);
  });
});

describe('teardown', () => {
  test('without proof the lease keeps its units and blocks its slot, until a retry finds the port free', async () => {
    const at = project({ db: bare({ ports: ['PORT'], pool: 'proof' }) });
    const { lease_id: id, connection } = await up(at);
    const squatter = createServer().unref();
    await once(squatter.listen(Number(connection.PORT), '127.0.0.1'), 'listening');
    const failed = await world.run(['stack', 'done', id, '--reap']);
    expect(failed).toMatchObject({ code: 8, receipt: { state: 'reap_failed', unit_ledger: { used: 1 } } });
    expect(failed.receipt.error).toContain(`port ${connection.PORT}`);
    expect((await world.spawn(['status']).done).stdout).toMatch(new RegExp(`${id}.*reap_failed`));
    expect(await world.run(['stack', 'up'], at)).toMatchObject({ code: 6, receipt: { lease_id: id } });

    squatter.close();
    expect(await world.ok(['stack', 'done', id, '--reap'])).toMatchObject({ state: 'reaped' });
    expect(await usedIn('proof')).toBe(0);
  });

  test('a failed down is no proof of a stack that layby cannot see; it is retried unasked', async () => {
    const at = project({ db: bare({ down: 'test -e "$WORLD/$LAYBY_LEASE.mended"' }) });
    const [mended, hopeless] = await Promise.all([up(at), up(at, '--slot', 'b')]);
    for (const { lease_id } of [mended, hopeless])
      expect((await world.run(['stack', 'cancel', lease_id])).code).toBe(8);
    world.write(`${mended.lease_id}.mended`, '');
    const forced = await world.ok(['stack', 'cancel', hopeless.lease_id, '--force']);
    expect(forced).toMatchObject({ state: 'reaped', leftovers: [expect.stringContaining('exited with 1')] });
    expect((await leaseIn(world, mended.lease_id, 'reaped')).leftovers).toEqual([]);
  });

  test("a new request waits for the slot's earlier teardown, and at its timeout names the old lease", async () => {
    const at = project({ db: bare({ down: waitForFile('down.go') }) });
    const { lease_id: id } = await up(at);
    const hasty = await world.run(['stack', 'cancel', id, '--reap-timeout', '1']);
    expect(hasty).toMatchObject({ code: 8, receipt: { state: 'reaping' } });
    const cancelling = world.start(['stack', 'cancel', id]);
    const late = await world.run(['stack', 'up', '--timeout', '1'], at);
    expect(late).toMatchObject({ code: 2, receipt: { lease_id: id, state: 'reaping' } });
    const patient = world.start(['stack', 'up'], at);
    await until(() => patient.output.stderr.includes(id));
    world.write('down.go', '');
    expect((await cancelling.done).code).toBe(0);
    expect(await patient.done).toMatchObject({ code: 0, receipt: { state: 'active', adopted: false } });
  });
});

test.each([
  [['up', 'nope'], { db: bare() }, /no stack "nope"; layby.yaml has db/],
  [['up', 'constructor'], { db: bare() }, /no stack "constructor"/],
  [['up'], { a: bare(), b: bare() }, /layby.yaml has a, b/],
  [['up'], {}, /add one under `stacks`/],
  [['up'], { db: bare({ units: 101 }) }, /101 units/],
  [['up'], { db: { down: 'true' } }, /stacks.db.up: it is missing; give the command/],
  [['up'], { db: { provider: 'compose', up: 'true' } }, /line \d+: stacks.db.up: this is for `provider: command`/],
  [['up'], { db: { provider: 'compose' } }, /no compose.yaml/],
  [['up'], { db: { provider: 'supabase' } }, /supabase init/],
  [['up', '--idle-ttl', 'soon'], { db: bare() }, /not a duration/],
  [['up', '--slot', '../x'], { db: bare() }, /--slot: .* a name is/],
  [['up', '--host', 'elsewhere'], { db: bare() }, /elsewhere/],
  [['run', 'db', '--'], { db: bare() }, /then the command/],
])('bad input %#, to stack %j, is refused at once', async (args, stacks, error) => {
  const at = project(stacks);
  const { code, receipt } = await world.run(['stack', ...args], at);
  expect([code, receipt.error]).toEqual([4, expect.stringMatching(error)]);
  expect(receipt.lease_id).toBeUndefined();
});
