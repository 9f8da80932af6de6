// Every loop has a budget, and a script that stands in a line does not hold what the line needs.
import { APPROVE, answer, capFor, DEVELOP, TRACE, waitForFile } from '../../support/agents';
import { bare } from '../../support/stacks';
import { lockOf } from '../../support/waits';
import { until, World } from '../../support/world';

const world = new World();
let repos = 0;
const add = (developer, settings = {}, ...flags) =>
  world.add('Work', ['--developer', developer, '--reviewer', 'ok', ...flags], {
    cwd: world.makeRepo(`repo-${++repos}`, { 'layby.yaml': settings }),
  });
const settled = (id) => world.reaches(id, ({ status, action }) => status === 'done' || action);
const runs = (id) => world.lines(`${id}.runs`);
/** Yields on an event, and only then makes it happen. */
const YIELD = 'layby wait event:type=turn-$LAYBY_TASK; code=$?; layby emit turn-$LAYBY_TASK';
const configure = (limits = {}) =>
  world.configure({
    limits: { retries: 1, ...limits },
    waits: { yield_after: '1s' },
    pools: { agents: { capacity: 1 }, stacks: { capacity: 1 } },
    profiles: {
      dev: world.agent('dev', DEVELOP),
      slow: world.agent('slow', `${DEVELOP}; ${waitForFile('$LAYBY_TASK.go')}`),
      ok: world.agent('ok', APPROVE),
      picky: world.agent(
        'picky',
        `${TRACE}; ${answer({ verdict: 'changes_requested', summary: 'No.', findings: [] })}`,
      ),
      failing: world.agent('failing', `${TRACE}; ${YIELD}; exit 1`),
      polling: world.agent('polling', `${TRACE}; ${YIELD}; exit $code`),
      locker: world.agent('locker', `${DEVELOP}; layby lock run e2e -- true`),
      capped: world.agent('capped', `${TRACE}; ${capFor(3600)}`),
    },
  });
beforeEach(() => configure());
afterAll(() => world.close());

const COMMIT = 'git add -A && git -c user.name=A -c user.email=a@example.invalid commit -qm Stamp';

test('a check that commits each time goes to a person, at the cost of no review', async () => {
  const id = await add('dev', { check: `echo x >>stamp && ${COMMIT}` });
  expect((await settled(id)).action).toMatchObject({
    type: 'attempts_exhausted',
    reason: expect.stringContaining('`check`'),
  });
  expect(runs(id)).toEqual(['developer 1']);
});

test('a check that commits once is run again, and that commit is reviewed once', async () => {
  const id = await add('dev', { check: `[ -e stamp ] || { touch stamp && ${COMMIT}; }` });
  const { status, head, repo, branch, reviews } = await settled(id);
  expect([status, head, reviews[0].head]).toEqual(['done', world.git(repo, 'rev-parse', branch), head]);
  expect(runs(id)).toEqual(['developer 1', 'reviewer 1']);
});

test('an agent that yields and fails uses up its retries', async () => {
  const id = await add('failing');
  expect((await settled(id)).action.type).toBe('attempts_exhausted');
  expect(runs(id)).toHaveLength(2);
});

test("an agent that only ever yields has a budget, which a person's retry renews", async () => {
  configure({ yields: 2 });
  const id = await add('polling');
  expect((await settled(id)).action.reason).toContain('limits.yields');
  expect(runs(id)).toHaveLength(3);
  await world.ok(['task', 'resolve', id, 'retry']);
  await settled(id);
  expect(runs(id)).toHaveLength(6);
});

test('one ceiling stops a task whose other budgets are not used up', async () => {
  configure({ runs: 5 });
  const id = await add('dev', { check: 'true' }, '--reviewer', 'picky', '--max-rounds', '50');
  expect((await settled(id)).action).toMatchObject({
    type: 'attempts_exhausted',
    reason: expect.stringContaining('5 runs'),
  });
  expect(runs(id)).toEqual(['developer 1', 'reviewer 1', 'developer 2']);
});

test('resuming a failed setup does not let the next run pass a cap', async () => {
  const id = await add('capped', { setup: 'test -e "$WORLD/mended"' });
  await settled(id);
  await world.reaches(await add('capped'), 'usage_cap');
  world.write('mended', '');
  await world.ok(['task', 'resume', id]);
  await world.reaches(id, 'usage_cap');
  expect(runs(id)).toEqual([]);

  await world.ok(['task', 'resume', id]);
  await until(() => runs(id).length === 1);
});

test('a check in line lends its slot to the agent that has the lock', async () => {
  await world.ok(['lock', 'acquire', 'e2e', '--owner', 'holder']);
  const first = await add('locker');
  await world.reaches(first, 'condition');
  const second = await add('dev', { check: 'layby lock run e2e -- true' });
  await until(async () => (await lockOf(world, 'e2e')).queue.length === 2);
  await world.ok(['lock', 'release', 'e2e', '--owner', 'holder']);
  for (const id of [first, second]) expect((await settled(id)).status).toBe('done');
});

test('a check has its slot back before it goes on, after a crash too', async () => {
  await world.ok(['lock', 'acquire', 'turn', '--owner', 'holder']);
  const checked = await add('dev', { check: 'layby lock run turn -- echo ran >"$WORLD/checked"' });
  await until(async () => (await lockOf(world, 'turn')).queue.length === 1);
  const borrower = await add('slow');
  await world.reaches(borrower, ({ running }) => running);
  await world.crash(['daemon']);
  await world.ok(['lock', 'release', 'turn', '--owner', 'holder']);
  await until(async () => (await lockOf(world, 'agents')).queue.some(({ task }) => task === checked));
  expect(world.read('checked')).toBe('');
  world.write(`${borrower}.go`, '');
  for (const id of [borrower, checked]) expect((await settled(id)).status).toBe('done');
});

test('a check that waits for a stack lends its slot to the task that has the stack', async () => {
  const stacks = { db: bare() };
  const checked = await add('slow', { stacks, check: 'layby stack run db -- true' });
  await world.reaches(checked, ({ running }) => running);
  const stacked = await add('dev', { stacks, task: { stack: 'db' } });
  await world.reaches(stacked, 'agent_slot');
  world.write(`${checked}.go`, '');
  for (const id of [stacked, checked]) expect((await settled(id)).status).toBe('done');
});
