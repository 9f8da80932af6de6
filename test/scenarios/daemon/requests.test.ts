// What a request's id decides, through the library, which lets a caller choose it.
import { createClient } from '../../../dist/client/index.js';
import { APPROVE, DEVELOP } from '../../support/agents';
import { collidingRequests } from '../../support/collisions';
import { bare } from '../../support/stacks';
import { World } from '../../support/world';

const world = new World();
const cwd = world.makeRepo('project', {
  'layby.yaml': { stacks: { db: bare() }, task: { developer: 'dev', reviewer: 'ok' } },
});
const layby = createClient({ cwd, env: world.env });
const requests = collidingRequests('request');

beforeAll(async () => {
  const adds = `layby --json task add Child --developer adder >"$WORLD/$LAYBY_TASK.added"; ${DEVELOP}`;
  world.configure({
    pools: { stacks: { capacity: 2 } },
    profiles: { dev: world.agent('dev', DEVELOP), ok: world.agent('ok', APPROVE), adder: world.agent('adder', adds) },
  });
  await world.ok(['start']);
});
afterAll(() => world.close());

test("a run never gets another's result", async () => {
  const run = (command: string, request: string) => layby.run({ command: [command] }, { request });
  const [passed, failed] = [await run('true', requests[0]), await run('false', requests[1])];
  expect([passed.state, failed.state]).toEqual(['passed', 'failed']);
  await world.crash(['daemon']);
  expect(await run('false', requests[1])).toMatchObject({ run_id: failed.run_id, state: 'failed' });
  expect((await layby.runList()).total).toBe(2);
});

test.each([
  ['task_id', (word, options) => layby.taskAdd({ title: word }, options)],
  ['request_id', (word, options) => layby.ask({ question: word }, options)],
  ['lease_id', (word, options) => layby.stackUp({ slot: word }, options)],
  ['wait_id', (owner, options) => layby.wait({ conditions: ['timer:duration=2s'], owner }, options)],
])('colliding requests, even at once, get a %s each, and their repeats find it', async (field, make) => {
  const both = async () =>
    (await Promise.all(requests.map((request, index) => make(`word${index}`, { request })))).map((made) => made[field]);
  const ids = await both();
  expect(ids).toEqual([expect.stringMatching(/^\w{8}$/), expect.stringMatching(/^\w{8}$/)]);
  expect(ids[0]).not.toBe(ids[1]);
  expect(await both()).toEqual(ids);
});

test('a message is added once for each request', async () => {
  const cursors = [];
  for (const request of [...requests, ...requests])
    cursors.push(Number.parseInt((await layby.emit({ type: 'same' }, { request })).next_cursor, 10));
  expect(cursors).toEqual([1, 2, 1, 2]);
});

test('tasks that add tasks stop three levels below the person', async () => {
  const lineage = [await world.add('Root', ['--developer', 'adder'], { cwd })];
  for (;;) {
    const id = lineage.at(-1);
    expect((await world.reaches(id, 'done')).parent).toBe(lineage.at(-2));
    const added = JSON.parse(world.read(`${id}.added`));
    if (added.outcome !== 'ok') {
      expect(added).toMatchObject({ code: 'TASKS_TOO_DEEP', lineage });
      break;
    }
    lineage.push(added.task_id);
  }
  expect(lineage).toHaveLength(4);
});
