import { existsSync } from 'node:fs';
import { APPROVE, capFor, DEVELOP, onFirstRun, waitForFile } from '../../support/agents';
import { bare, leaseIn, projects, served } from '../../support/stacks';
import { isRunning, until, World } from '../../support/world';

const world = new World();
const project = projects(world);
const NOTE = (who: string) => `echo "${who} $LAYBY_LEASE $URL" >>"$WORLD/$LAYBY_TASK.saw"`;

beforeAll(() =>
  world.configure({
    pools: { agents: { capacity: 1 }, stacks: { capacity: 10 } },
    profiles: {
      dev: world.agent('dev', `${DEVELOP}; ${NOTE('developer')}`),
      ok: world.agent('ok', `${APPROVE}; ${NOTE('reviewer')}`),
      slow: world.agent('slow', `${DEVELOP}; ${waitForFile('$LAYBY_TASK.go')}`),
      capped: world.agent('capped', `${NOTE('developer')}; ${onFirstRun(capFor(3600))}\n${DEVELOP}`),
      joiner: world.agent(
        'joiner',
        `${DEVELOP}; echo 'stacks: {}' >layby.yaml
        for words in up 'run --reap -- true' "cancel $LAYBY_LEASE" "cancel $OTHER"; do layby --json stack $words; done >"$WORLD/$LAYBY_TASK.calls"; true`,
      ),
    },
  }),
);
afterAll(() => world.close());

const withStack = (db: object, settings: object = {}) =>
  project({ db }, {}, { task: { stack: 'db', developer: 'dev', reviewer: 'ok' }, ...settings });
// The command's receipt is cut at 10 KB.
const leasesOf = async (id) =>
  (await world.query('stack list', { all: true })).leases.filter(({ task }) => task === id);

test('setup runs first; agents and check then share one stack, which ends with the task', async () => {
  const up = `test -e "$WORLD/installed" && { ${served(world).up}; }`;
  const at = withStack(served(world, { up, env: { URL: 'http://127.0.0.1:$PORT' } }), {
    setup: `touch "$WORLD/installed"; ${NOTE('setup')}`,
    check: `node -e 'fetch(process.env.URL)' && ${NOTE('check')}`,
  });
  const id = await world.add('Use the database', [], at);
  await world.reaches(id, 'done');
  const [{ lease_id, ports }, ...others] = await leasesOf(id);
  const seen = ['developer', 'check', 'reviewer'].map((who) => `${who} ${lease_id} http://127.0.0.1:${ports.PORT}`);
  expect([world.lines(`${id}.saw`), others]).toEqual([['setup  ', ...seen], []]);
  expect(world.read(`${id}.developer.prompt`)).toContain('reach it: URL, PORT');
  expect((await leaseIn(world, lease_id, 'reaped')).ended.cause).toBe('task_ended');
  expect(isRunning(Number(world.read(`${lease_id}.pid`)))).toBe(false);
});

test('a failing check runs on the base with a stack of its own, in a pool that has room for one', async () => {
  const up = 'test -f set-up && ls >"$LAYBY_STACK_DIR/files"';
  const down = 'test -f set-up && echo down >>"$WORLD/$LAYBY_LEASE.steps"';
  const check = '! grep work- "$LAYBY_STACK_DIR/files" && echo Red anyway; false';
  const id = await world.add(
    'Use the database',
    [],
    withStack({ up, down, pool: 'one' }, { setup: 'touch set-up', check }),
  );
  const { action, worktree } = await world.reaches(id, (task) => task.action);
  expect(action.reason).toContain('It fails on the base too.');
  expect(world.read(`${id}.developer.prompt`)).toMatch(/The base fails too[\s\S]*Red anyway/);
  const [ofBase, ...others] = (await leasesOf(id)).filter((lease) => lease.worktree !== worktree);
  expect([ofBase.state, world.lines(`${ofBase.lease_id}.steps`), others]).toEqual(['reaped', ['down'], []]);
  expect(existsSync(ofBase.worktree)).toBe(false);
  await world.ok(['task', 'cancel', id]);
});

test('a task waits for its stack without a slot, and keeps the stack while it waits for the slot', async () => {
  const at = withStack(bare({ pool: 'narrow' }), { setup: 'true' });
  const { lease_id: holder } = await world.ok(['stack', 'up'], at);
  const waiter = await world.add('Needs the stack', [], at);
  await world.reaches(waiter, 'stack');
  const busy = await world.add('Takes the slot', ['--developer', 'slow', '--reviewer', 'ok']);
  await until(() => world.read(`${busy}.runs`));

  await world.ok(['stack', 'done', holder]);
  await world.reaches(waiter, 'agent_slot');
  await world.crash();
  expect(await leasesOf(waiter)).toMatchObject([{ state: 'active', expires_at: null }]);
  world.write(`${busy}.go`, '');
  await Promise.all([world.reaches(waiter, 'done'), world.reaches(busy, 'done')]);
  expect(await leasesOf(waiter)).toHaveLength(1);
});

test('a cancelled task gives up its place in line', async () => {
  const at = withStack(bare({ pool: 'taken' }));
  await world.ok(['stack', 'up'], at);
  const id = await world.add('Never starts', [], at);
  await world.reaches(id, 'stack');
  await world.ok(['task', 'cancel', id]);
  expect((await leaseIn(world, (await leasesOf(id))[0].lease_id, 'reaped')).ready_at).toBeNull();
});

test('the stack is idle during a cap, and is adopted afterwards', async () => {
  const id = await world.add('Hits the cap', ['--developer', 'capped'], withStack(bare()));
  await world.reaches(id, 'usage_cap');
  expect(await leasesOf(id)).toMatchObject([{ state: 'idle' }]);
  await world.ok(['task', 'resume', id]);
  await world.reaches(id, 'done');
  expect(await leasesOf(id)).toMatchObject([{ adoptions: 1 }]);
});

test("an agent's stack calls join the task's lease, and can end neither it nor another's", async () => {
  const at = withStack(bare());
  const { lease_id: other } = await world.ok(['stack', 'up'], at);
  const id = await world.add('Joins', ['--developer', 'joiner'], { ...at, env: { OTHER: other } });
  await world.reaches(id, 'done');
  const [{ lease_id }] = await leasesOf(id);
  const joined = { outcome: 'ok', lease_id, state: 'active' };
  const calls = world.lines(`${id}.calls`).map((line) => JSON.parse(line));
  expect(calls).toMatchObject([joined, joined, joined, { code: 'OPERATOR_ONLY' }]);
  await leaseIn(world, other, 'active');
});

test('a stack that does not come up goes to a person, and resume tries again', async () => {
  const id = await world.add('Broken stack', [], withStack(bare({ up: 'test -e "$WORLD/mended"' })));
  const { action } = await world.reaches(id, 'needs_human');
  expect(action).toMatchObject({ type: 'policy_escalation', reason: expect.stringContaining('`up` exited with 1') });
  world.write('mended', '');
  await world.ok(['task', 'resume', id]);
  await world.reaches(id, 'done');
});

test('a check whose stack is taken away runs again on a new one, and the developer is not blamed', async () => {
  const check = `${NOTE('check')}; mkdir "$WORLD/checked" || exit 0; ${waitForFile('lost')}; exit 1`;
  const id = await world.add('Loses its stack', [], withStack(bare(), { check }));
  await until(() => world.read(`${id}.saw`).includes('check'));
  await world.ok(['stack', 'cancel', (await leasesOf(id))[0].lease_id]);
  world.write('lost', '');
  await world.reaches(id, 'done');
  expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'reviewer 1']);
  expect(await leasesOf(id)).toHaveLength(2);
});

test('a check that finds its stack dead gets one new stack; a second failure goes to the developer', async () => {
  const db = bare({ up: 'touch "$LAYBY_STACK_DIR/alive"', ready: 'test -e "$LAYBY_STACK_DIR/alive"' });
  const check = `[ "$(grep -c developer "$WORLD/$LAYBY_TASK.runs")" = 2 ] || { rm "$LAYBY_STACK_DIR/alive"; exit 1; }`;
  const id = await world.add('Kills its stack', [], withStack(db, { check }));
  await world.reaches(id, 'done');
  expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'developer 1', 'reviewer 1']);
  const { worktree } = await world.task(id);
  const own = (await leasesOf(id)).filter((lease) => lease.worktree === worktree);
  // Each failure took one with it.
  expect(own.map(({ ended }) => ended?.cause === 'unhealthy')).toEqual([true, true, false]);
});

test('a task whose stack could never fit is refused', async () => {
  const { code, receipt } = await world.run(['task', 'add', 'Too big'], withStack(bare({ units: 11 })));
  expect([code, receipt.code]).toEqual([4, 'OVER_CAPACITY']);
});
