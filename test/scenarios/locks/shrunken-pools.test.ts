import { APPROVE, DEVELOP, onFirstRun } from '../../support/agents';
import { bare, leaseOf, projects } from '../../support/stacks';
import { lockOf, waiting } from '../../support/waits';
import { until, World } from '../../support/world';

const world = new World();
const project = projects(world);
const profiles = {
  dev: world.agent('dev', DEVELOP),
  ok: world.agent('ok', APPROVE),
  greedy: world.agent('greedy', `${onFirstRun('layby lock acquire yielded --units 2; true')}; ${DEVELOP}`),
};
const REFUSED = { code: 4, receipt: { code: 'OVER_CAPACITY' } };
afterAll(() => world.close());

/** Applies from the next command on. */
async function resize(name: string, capacity: number) {
  world.configure({ pools: { [name]: { capacity } }, profiles, waits: { yield_after: '1s' } });
  await world.ok(['lock', 'list']);
}

async function fill(name: string) {
  await resize(name, 2);
  await world.ok(['lock', 'acquire', name, '--units', '2', '--owner', 'holder']);
}

test('those who wait for more than is left exit 4, and the others keep their places', async () => {
  await fill('e2e');
  const large = [
    world.start(['lock', 'run', 'e2e', '--units', '2', '--', 'true']),
    await waiting(world, ['capacity:pool=e2e,min_slots=2']),
    await waiting(world, ['lock:name=e2e,lane=2,claim=true']),
  ];
  const small = world.start(['lock', 'run', 'e2e', '--owner', 'small', '--', 'true']);
  await until(async () => (await lockOf(world, 'e2e')).queue.length === 3);
  await resize('e2e', 1);
  for (const { done } of large) expect(await done).toMatchObject(REFUSED);
  expect((await lockOf(world, 'e2e')).queue).toMatchObject([{ owner: 'small' }]);
  await world.ok(['lock', 'release', 'e2e', '--owner', 'holder']);
  expect((await small.done).code).toBe(0);
});

test("a stack's waiter exits 4, its task goes to a person, and a held place is refused when it is taken up", async () => {
  await fill('big');
  const stacks = { db: bare({ pool: 'big', units: 2 }) };
  const [first, second] = [project(stacks), project(stacks)];
  const waiter = world.start(['stack', 'up'], first);
  await leaseOf(world, first, 'queued');
  const held = (await world.run(['stack', 'up', '--timeout', '1'], second)).receipt.lease_id;
  const id = await world.add('Large', [], project(stacks, {}, { task: { stack: 'db', developer: 'dev' } }));
  await world.reaches(id, 'stack');

  await resize('big', 1);
  expect(await waiter.done).toMatchObject(REFUSED);
  expect((await world.reaches(id, 'needs_human')).action.reason).toContain('shrunk to 1, and it asks for 2');
  expect(await world.run(['stack', 'up'], second)).toMatchObject(REFUSED);
  expect(await world.run(['stack', 'resume', held])).toMatchObject(REFUSED);
  expect((await lockOf(world, 'big')).queue).toMatchObject([{ ticket: held, held: true }]);
});

test('an agent that has yielded is resumed with the reason', async () => {
  await fill('yielded');
  const id = await world.add('Greedy', ['--developer', 'greedy', '--reviewer', 'ok']);
  await world.reaches(id, 'condition');
  await resize('yielded', 1);
  await world.reaches(id, 'done');
  expect(world.read(`${id}.developer.prompt`)).toContain('shrunk to 1');
});
