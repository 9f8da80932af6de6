import { join } from 'node:path';
import { stringify } from 'yaml';
import { bare, leaseIn, leaseOf, projects } from '../../support/stacks';
import { until, World } from '../../support/world';

const world = new World({ pools: { wide: { capacity: 2 } } });
const project = projects(world);
afterAll(() => world.close());

let pools = 0;
/** Worktrees whose stacks share a pool of one unit, which the first holds. */
async function crowd(size: number) {
  const pool = `pool${++pools}`;
  const worktrees = Array.from({ length: size }, () => project({ db: bare({ pool }) }));
  const holder = (await world.ok(['stack', 'up', '--purpose', 'migrations'], worktrees[0])).lease_id;
  return { pool, holder, worktrees };
}
const lineUp = (at, ...flags) => world.ok(['stack', 'up', '--no-wait', ...flags], at);
const status = (id) => world.ok(['stack', 'status', id]);

test('leases are provisioned by priority and arrival, each once an idle stack has given way', async () => {
  const { holder, worktrees } = await crowd(3);
  const normal = await lineUp(worktrees[1]);
  expect(normal).toMatchObject({ outcome: 'queued', state: 'queued', queue_position: 1 });
  expect(normal.connection).toBeUndefined();
  expect(normal.unit_ledger.holders).toMatchObject([{ owner: worktrees[0].cwd, purpose: 'stack db: migrations' }]);
  const urgent = await lineUp(worktrees[2], '--priority', 'high');
  expect((await status(normal.lease_id)).queue_position).toBe(2);

  await world.ok(['stack', 'done', holder]);
  await leaseIn(world, urgent.lease_id, 'active');
  expect((await status(holder)).ended.cause).toBe('preempted');
  expect((await status(normal.lease_id)).state).toBe('queued');
  await world.ok(['stack', 'done', urgent.lease_id]);
  await leaseIn(world, normal.lease_id, 'active');
});

test('a place is held at the deadline, passed, kept through a crash, and taken up where it stood', async () => {
  const { holder, worktrees } = await crowd(4);
  const { code, receipt } = await world.run(['stack', 'up', '--timeout', '1'], worktrees[1]);
  expect([code, receipt.code, receipt.recovery]).toEqual([2, 'PARK_DEADLINE', 'layby stack up db']);
  expect(receipt.queue_hold).toMatchObject({ held: true, queue_position: 1 });
  const passer = await lineUp(worktrees[2]);
  await lineUp(worktrees[3]);
  await world.ok(['stack', 'cancel', holder]);
  await leaseIn(world, passer.lease_id, 'active');

  await world.crash();
  const back = world.start(['stack', 'up'], worktrees[1]);
  await until(() => back.output.stderr.includes('number 1 in line'));
  await world.ok(['stack', 'done', passer.lease_id]);
  expect(await back.done).toMatchObject({ code: 0, receipt: { lease_id: receipt.lease_id, state: 'active' } });
});

test("a killed waiter's place is held until an operator resumes it, and Ctrl-C gives a place up", async () => {
  const { holder, worktrees } = await crowd(3);
  const ids = [];
  for (const [index, signal] of [
    [1, 'SIGKILL'],
    [2, 'SIGINT'],
  ] as const) {
    const waiter = world.start(['stack', 'run', '--', 'touch', 'ran'], worktrees[index]);
    await until(() => waiter.output.stderr.includes('in line'));
    ids.push((await leaseOf(world, worktrees[index], 'queued')).lease_id);
    waiter.child.kill(signal);
    await waiter.done;
  }
  await leaseIn(world, ids[1], 'reaped');
  await until(async () => {
    const { queue_hold, used_by } = await status(ids[0]);
    return queue_hold?.held && used_by.length === 0;
  });
  await world.ok(['stack', 'cancel', holder]);
  expect((await status(ids[0])).state).toBe('queued');
  await world.ok(['stack', 'resume', ids[0]]);
  await leaseIn(world, ids[0], 'active');
  expect(world.git(worktrees[1].cwd, 'status', '--short')).toBe('');
  expect((await world.run(['stack', 'resume', ids[1]])).code).toBe(10);
});

test('a lease ends with its hold, and a cancel ends its waiter', async () => {
  const { worktrees } = await crowd(2);
  for (const hold of ['0', '1']) {
    const { code, receipt } = await world.run(
      ['stack', 'up', '--timeout', '1', '--hold-on-timeout', hold],
      worktrees[1],
    );
    expect([code, receipt.code]).toEqual([2, 'PARK_DEADLINE']);
    expect((await leaseIn(world, receipt.lease_id, 'reaped')).ended.cause).toBe('place_lost');
  }
  const waiter = world.start(['stack', 'up'], worktrees[1]);
  const { lease_id } = await leaseOf(world, worktrees[1], 'queued');
  await world.ok(['stack', 'cancel', lease_id]);
  expect(await waiter.done).toMatchObject({ code: 6, receipt: { code: 'CANCELLED', lease_id } });
  expect(world.read(`${lease_id}.steps`)).toBe('');
});

test('when one of two calls on a place times out, the other goes on waiting', async () => {
  const { holder, worktrees } = await crowd(2);
  const patient = world.start(['stack', 'up'], worktrees[1]);
  await until(() => patient.output.stderr.includes('in line'));
  expect((await world.run(['stack', 'up', '--timeout', '1'], worktrees[1])).code).toBe(2);
  await world.ok(['stack', 'done', holder]);
  expect((await patient.done).code).toBe(0);
});

test('an edit of the definition costs no place in line', async () => {
  const { pool, worktrees } = await crowd(3);
  const before = await lineUp(worktrees[1]);
  await lineUp(worktrees[2]);
  world.write(join(worktrees[1].cwd, 'layby.yaml'), stringify({ stacks: { db: bare({ pool, ports: ['PORT'] }) } }));
  const after = await lineUp(worktrees[1]);
  expect(after.lease_id).not.toBe(before.lease_id);
  expect(after.queue_position).toBe(1);
});

test('stack run --no-wait leaves its command unrun on a full pool, and the next run takes the lease', async () => {
  const { holder, worktrees } = await crowd(2);
  const command = ['stack', 'run', '--no-wait', '--', 'echo', 'it ran'];
  const queued = await world.run(command, worktrees[1]);
  expect(queued).toMatchObject({ code: 0, receipt: { outcome: 'queued' } });
  expect(queued.stdout).not.toContain('it ran');
  await world.ok(['stack', 'done', holder]);
  await leaseIn(world, queued.receipt.lease_id, 'active');
  const ran = await world.run(command, worktrees[1]);
  expect(ran.stdout).toContain('it ran');
  expect(ran.receipt).toMatchObject({ lease_id: queued.receipt.lease_id, state: 'idle' });
});

test('only as many idle stacks give way as the waiter needs, the longest idle first', async () => {
  const run = () => world.ok(['stack', 'run', '--', 'true'], project({ db: bare({ pool: 'wide' }) }));
  const [older, newer] = [await run(), await run(), await run()];
  expect([(await status(older.lease_id)).state, (await status(newer.lease_id)).state]).toEqual(['reaped', 'idle']);
  const whole = await world.ok(['stack', 'up'], project({ db: bare({ pool: 'wide', units: 2 }) }));
  expect(whole.unit_ledger).toMatchObject({ used: 2, holders: [{ ticket: whole.lease_id }] });
});

test("a queued lease suggests its owner's command, and Ctrl-C on `layby call` gives its place up", async () => {
  const { worktrees } = await crowd(3);
  const { stdout } = await world.spawn(['stack', 'up', '--no-wait', '--owner', 'ci'], worktrees[1]).done;
  expect(stdout).toContain('layby stack up db --owner ci');
  const caller = world.start(['call', 'stack_up'], worktrees[2]);
  await until(() => caller.output.stderr.includes('in line'));
  const { lease_id } = await leaseOf(world, worktrees[2], 'queued');
  caller.child.kill('SIGINT');
  expect((await leaseIn(world, lease_id, 'reaped')).ended.cause).toBe('cancelled');
});
