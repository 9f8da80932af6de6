import { APPROVE, DEVELOP, onFirstRun } from '../../support/agents';
import { bare, projects, served } from '../../support/stacks';
import { until, World } from '../../support/world';

const world = new World();
const project = projects(world);
const FETCH = ['node', '-e', 'fetch("http://127.0.0.1:" + process.env.PORT)'];
afterAll(() => world.close());

test('after a reboot, up, run and a task that held its stack get a new one; what survived is kept', async () => {
  const yields = onFirstRun('layby wait event:type=go --heartbeat; true');
  world.configure({
    pools: { stacks: { capacity: 10 } },
    profiles: {
      dev: world.agent('dev', `${yields}; ${DEVELOP}; node -e '${FETCH[2]}'`),
      ok: world.agent('ok', APPROVE),
    },
  });
  const web = { web: served(world) };
  const [forUp, forRun, onDisk] = [project(web), project(web), project({ db: bare({ ready: 'true' }) })];
  const before = [];
  for (const where of [forUp, forRun, onDisk]) before.push((await world.ok(['stack', 'up'], where)).lease_id);
  const id = await world.add('Web', [], project(web, {}, { task: { stack: 'web', developer: 'dev', reviewer: 'ok' } }));
  await world.reaches(id, 'condition');

  await until(() => world.killAll() === 0);

  const up = await world.ok(['stack', 'up'], forUp);
  expect(up.lease_id).not.toBe(before[0]);
  expect(await (await fetch(`http://127.0.0.1:${up.connection.PORT}`)).text()).toBe('ok');
  expect((await world.ok(['stack', 'status', before[0]])).ended.cause).toBe('unhealthy');
  expect((await world.ok(['stack', 'run', '--', ...FETCH], forRun)).lease_id).not.toBe(before[1]);
  expect((await world.ok(['stack', 'up'], onDisk)).lease_id).toBe(before[2]);

  await world.ok(['emit', 'go']);
  await world.reaches(id, 'done');
  expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'developer 1', 'reviewer 1']);
});

test('a stack that ails and still runs is not rebuilt after a mere restart of the daemon', async () => {
  const where = project({ web: served(world, { ready: 'test ! -e "$WORLD/ailing"' }) });
  const { lease_id } = await world.ok(['stack', 'up'], where);
  world.write('ailing', '');
  await world.crash(['daemon']);
  expect(await world.ok(['stack', 'up'], where)).toMatchObject({ lease_id, unhealthy: '`ready` did not pass' });
});

test('a stack that an earlier daemon began is looked at again once it is up', async () => {
  // The first lease is ready at one look only, as one that was found ready just before a reboot.
  const ready = `[ "$LAYBY_LEASE" != "$(head -1 "$WORLD/begun")" ] || { test -e "$WORLD/look" && mkdir "$WORLD/looked"; }`;
  const cwd = world.makeRepo('looked-at', {
    'layby.yaml': { stacks: { db: { up: 'echo $LAYBY_LEASE >>"$WORLD/begun"', ready } } },
  });
  const first = world.start(['stack', 'up'], { cwd });
  await until(() => world.read('begun'));
  first.child.kill('SIGKILL');
  await world.crash(['daemon']);
  const second = world.start(['stack', 'up'], { cwd });
  await until(() => second.output.stderr.includes('Bringing up'));
  world.write('look', '');
  const { code, receipt } = await second.done;
  expect([code, world.lines('begun').slice(1)]).toEqual([0, [receipt.lease_id]]);
});
