// A daemon that finds processes as on macOS, where `sh` and `sleep` show no mark.
import '../../support/as-on-macos';
import { APPROVE, DEVELOP } from '../../support/agents';
import { psCalls, removeStandIn } from '../../support/as-on-macos';
import { leaseIn, projects } from '../../support/stacks';
import { isRunning, until, World } from '../../support/world';

const world = new World();
afterAll(async () => {
  await world.close();
  removeStandIn();
});

const loop = (name) => `while [ -d "$WORLD" ]; do sleep 1; done & echo $! >"$WORLD/${name}.pid"`;
const pidOf = (name) => until(() => Number(world.read(`${name}.pid`)));

test("a stack's shell loop is gone when the teardown is proven", async () => {
  const at = projects(world)({ web: { up: loop('stack') } });
  const { lease_id: id } = await world.ok(['stack', 'up'], at);
  const pid = await pidOf('stack');
  expect(psCalls()).toBeGreaterThan(0);
  await world.ok(['stack', 'done', id, '--reap'], at);
  await leaseIn(world, id, 'reaped');
  expect(isRunning(pid)).toBe(false);
});

test('what `setup` and an agent leave running goes with the task', async () => {
  const dev = world.agent('dev', `${DEVELOP}; ${loop('agent')}`);
  world.configure({ profiles: { dev, ok: world.agent('ok', APPROVE) } });
  const settings = { task: { developer: 'dev', reviewer: 'ok' }, setup: loop('setup') };
  await world.reaches(await world.add('Work', [], { cwd: world.makeRepo('work', { 'layby.yaml': settings }) }), 'done');
  expect([await pidOf('setup'), await pidOf('agent')].filter(isRunning)).toEqual([]);
});
