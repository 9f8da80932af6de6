import { APPROVE, DEVELOP, onFirstRun, TRACE, waitForFile } from '../../support/agents';
import { withEnoughTime } from '../../support/deadlines';
import { bare, leaseIn, leaseOf, projects } from '../../support/stacks';
import { waiting } from '../../support/waits';
import { until, World } from '../../support/world';

const world = new World();
afterAll(() => world.close());

const project = projects(world);
const configure = (developer = DEVELOP) =>
  world.configure({
    pools: { stacks: { capacity: 1 } },
    waits: { yield_after: '1s' },
    profiles: { developer: world.agent('developer', developer), reviewer: world.agent('reviewer', APPROVE) },
  });
const add = (options) => world.add('A task', ['--developer', 'developer', '--reviewer', 'reviewer'], options);
beforeAll(() => configure());

test('a wait for reaped goes on through reaping, and a wait for active then ends with 9', async () => {
  const { lease_id } = await world.ok(['stack', 'up'], project({ db: bare({ down: waitForFile('let-down') }) }));
  expect((await world.ok(['wait', `lease:id=${lease_id}`])).matched).toMatchObject([{ state: 'active' }]);
  const cancel = world.start(['stack', 'cancel', lease_id]);
  await leaseIn(world, lease_id, 'reaping');
  const waiter = await waiting(world, [`lease:id=${lease_id},state=reaped`]);
  expect((await world.run(['wait', `lease:id=${lease_id},state=active`])).code).toBe(9);
  world.write('let-down', '');
  expect((await waiter.done).receipt.matched).toMatchObject([{ state: 'reaped' }]);
  await cancel.done;
});

test('a wait for reaped ends with 9 at reap_failed', async () => {
  const { lease_id } = await world.ok(['stack', 'up'], project({ db: bare({ down: 'test -e "$WORLD/mended"' }) }));
  const waiter = await waiting(world, [`lease:id=${lease_id},state=reaped`]);
  await world.run(['stack', 'cancel', lease_id]);
  expect(await waiter.done).toMatchObject({ code: 9, receipt: { state: 'reap_failed' } });
  world.write('mended', '');
  await world.ok(['stack', 'cancel', lease_id]);
});

test("--heartbeat keeps the owner's stack past its idle time", async () => {
  const here = project({ db: bare() });
  const waiter = await waiting(world, ['event:type=never', '--heartbeat'], here);
  const lease_id = await withEnoughTime(3, async (seconds) => {
    const { lease_id, expires_at } = await world.ok(['stack', 'up', '--idle-ttl', `${seconds}s`], here);
    await until(() => Date.now() > Date.parse(expires_at) + 500);
    return (await world.ok(['stack', 'status', lease_id])).state === 'active' && lease_id;
  });
  await waiter.kill();
  await leaseIn(world, lease_id, 'reaped');
});

test('a recorded run gets its stack and its lock', async () => {
  const here = project({ db: bare({ env: { URL: 'db://here' } }) }, {}, { check: 'echo $URL lane $LAYBY_LANE' });
  const { log_tail } = await world.ok(['test', '--stack', '--lock', 'e2e'], here);
  expect(log_tail).toMatch(/db:\/\/here lane 1$/);
});

test.each(['up', 'run -- true'])("an agent's `stack %s` yields in line, and finds the stack up", async (words) => {
  configure(`${TRACE}; layby stack ${words}; echo $? >>"$WORLD/$LAYBY_TASK.codes"; date >>work.txt`);
  const holder = await world.ok(['stack', 'up'], project({ db: bare() }));
  const id = await add(project({ db: bare() }));
  expect((await world.reaches(id, 'condition')).waiting.detail).toBe('the stack db');
  await world.ok(['stack', 'cancel', holder.lease_id]);
  await world.reaches(id, 'done');
  expect(world.lines(`${id}.codes`)).toEqual(['12', '0']);
});

test('a task keeps its stack while it waits for its own test run', async () => {
  configure(`${onFirstRun(`layby wait $(layby test --detach | grep -o 'test-run.*')`)}; ${DEVELOP}`);
  const settings = { check: `${waitForFile('let-check')}; echo on $URL`, task: { stack: 'db' } };
  const id = await add(project({ db: bare({ env: { URL: 'db://task' } }) }, {}, settings));
  const { worktree } = await world.reaches(id, 'condition');
  expect((await leaseOf(world, { cwd: worktree }, 'active')).used_by).toEqual(['task']);
  world.write('let-check', '');
  await world.reaches(id, 'done');
  expect(world.read(`${id}.developer.prompt`)).toContain('on db://task');
});
