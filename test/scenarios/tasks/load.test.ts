// Crowds and large tasks.
import { randomBytes } from 'node:crypto';
import { call } from '../../../src/client/call';
import { TEXT_LIMITS } from '../../../src/domain/task/task';
import { APPROVE, capFor, DEVELOP, waitForFile } from '../../support/agents';
import { eventsOf } from '../../support/temporal-cli';
import { lockOf } from '../../support/waits';
import { until, World } from '../../support/world';

const world = new World();
const how = { env: world.env, cwd: world.repo };
const add = async (developer, more = {}) =>
  (await call('task add', { title: 'Work', developer, reviewer: 'ok', ...more }, how)).task_id;
const tasksOf = async (ids) => (await call('task list', {}, how)).tasks.filter(({ id }) => ids.includes(id));
const allAre = (ids, test) => until(async () => (await tasksOf(ids)).every(test), String(test));

beforeAll(() =>
  world.configure({
    pools: { agents: { capacity: 2 } },
    profiles: {
      dev: world.agent('dev', DEVELOP),
      ok: world.agent('ok', APPROVE),
      gated: world.agent(
        'gated',
        `[ -e "$WORLD/open" ] || { ${capFor(3600)}; exit; }; ${DEVELOP}; ${waitForFile('go')}`,
      ),
      renewed: world.agent('renewed', `if [ -e "$WORLD/later" ]; then ${capFor(7200)}; else ${capFor(3600)}; fi`),
      stops: world.agent(
        'stops',
        `[ -e "$WORLD/mended" ] || { echo '{"stop":"billing"}' >"$LAYBY_RESULT"; exit; }; ${DEVELOP}`,
      ),
    },
  }),
);
afterAll(() => world.close());

async function capped(profile, count) {
  const ids = [await add(profile)];
  await world.reaches(ids[0], 'usage_cap');
  while (ids.length < count) ids.push(await add(profile));
  await allAre(ids, ({ waiting }) => waiting?.reason === 'usage_cap');
  return ids;
}

test("a cap's end wakes as many tasks as there are slots, oldest first, and the rest show that they wait for one", async () => {
  const ids = await capped('gated', 10);
  world.write('open', '');
  await world.ok(['account', 'clear', 'gated']);
  await until(async () => {
    const { holders, queue } = await lockOf(world, 'agents');
    return holders.length === 2 && queue.length === 2;
  });
  await until(async () => (await tasksOf(ids)).filter(({ waiting }) => waiting?.reason === 'agent_slot').length === 8);
  for (const id of ids.slice(4)) {
    expect(
      (await eventsOf(world, `task/${id}`)).filter((event) => event.workflowExecutionSignaledEventAttributes),
    ).toEqual([]);
    expect(await world.task(id)).not.toHaveProperty('capGenerations');
  }

  await world.crash(['daemon']);
  world.write('go', '');
  await allAre(ids, ({ status }) => status === 'done');
});

test('a cap that is renewed reaches every task that waits on it', async () => {
  const ids = await capped('renewed', 6);
  const before = (await world.task(ids[0])).waiting.until;
  world.write('later', '');
  await world.ok(['task', 'resume', ids[0]]);
  await allAre(ids, ({ waiting }) => waiting?.reason === 'usage_cap' && waiting.until > before);
});

test('a task at every limit of size finishes', async () => {
  const text = (length) => randomBytes(length).toString('base64').slice(0, length);
  const texts = () => ({
    title: text(TEXT_LIMITS.title),
    body: text(TEXT_LIMITS.body),
    accept: Array.from({ length: TEXT_LIMITS.criteria }, () => text(TEXT_LIMITS.criterion)),
  });
  const id = await add('stops', texts());
  let note = '';
  for (let round = 0; round < 20; round++) {
    await call('task wait', { id }, how);
    if (round === 19) await call('task edit', { id, ...texts() }, how).then(() => world.write('mended', ''));
    note = text(TEXT_LIMITS.note);
    await call('task resume', { id, note }, how);
  }
  expect((await call('task wait', { id }, how)).task.status).toBe('done');
  expect(world.read(`${id}.reviewer.prompt`)).toContain(note);
});
