import { APPROVE, DEVELOP, onFirstRun, TRACE, waitForFile } from '../../support/agents';
import { withEnoughTime } from '../../support/deadlines';
import { lockOf, openWaits } from '../../support/waits';
import { until, World } from '../../support/world';

const world = new World();
afterAll(() => world.close());

/** Runs layby, noting its receipt and exit code. */
const noted = (words: string) =>
  `layby --json ${words} >"$WORLD/$LAYBY_TASK.receipt"; code=$?; echo $code >>"$WORLD/$LAYBY_TASK.codes"`;
const firstRun = (words: string) => `${onFirstRun(`${noted(words)}; true`)}; ${DEVELOP}`;

const profiles = { reviewer: world.agent('reviewer', APPROVE) };
function add(developer: string, options = {}) {
  const name = `agent-${Object.keys(profiles).length}`;
  profiles[name] = world.agent(name, developer);
  world.configure({ pools: { agents: { capacity: 1 } }, waits: { yield_after: '1s' }, profiles });
  return world.add('A task', ['--developer', name, '--reviewer', 'reviewer'], options);
}
const receiptOf = (id: string) => JSON.parse(world.lines(`${id}.receipt`).at(-1));
const promptOf = (id: string) => world.read(`${id}.developer.prompt`);

test('a yield frees the slot, outlives a crash, costs no round and brings the data', async () => {
  // This agent passes exit 12 on as its own.
  const id = await add(`${onFirstRun(`${noted('wait event:type=go')}; exit $code`)}; ${DEVELOP}`);
  expect((await world.reaches(id, 'condition')).waiting).toMatchObject({ detail: 'event:type=go' });
  expect(world.lines(`${id}.codes`)).toEqual(['12']);
  expect(receiptOf(id)).toMatchObject({ outcome: 'queued', code: 'YIELD' });
  expect(promptOf(id)).toContain('YIELD');
  await world.reaches(await add(DEVELOP), 'done');

  await world.crash();
  await world.ok(['emit', 'go', '--data', '{"colour":"teal"}']);
  const task = await world.reaches(id, 'done');
  expect(promptOf(id)).toContain('{"colour":"teal"}');
  expect(world.read(`${id}.reviewer.prompt`)).not.toContain('teal');
  expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'developer 1', 'reviewer 1']);
  expect(task.events.map(({ type }) => type)).not.toContain('retrying');
  await until(async () => (await openWaits(world)).length === 0);
});

test('half-done work is not committed at a yield', async () => {
  const id = await add(
    `${onFirstRun(`touch scratch; ${noted('wait event:type=half')}; true`)}; rm scratch; ${DEVELOP}`,
  );
  await world.reaches(id, 'condition');
  await world.ok(['emit', 'half']);
  const { branch } = await world.reaches(id, 'done');
  expect(world.git(world.repo, 'log', '--format=', '--name-only', `main..${branch}`)).toBe(`work-${id}.txt`);
});

test('what is true already does not yield, nor does a wait whose result the agent fetched itself', async () => {
  const words = ['wait lock:name=free', 'wait event:type=own', 'emit own', 'wait event:type=own'];
  const id = await add(`${words.map(noted).join('; ')}; ${DEVELOP}`);
  await world.reaches(id, 'done');
  expect(world.lines(`${id}.codes`)).toEqual(['0', '12', '0', '0']);
  expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'reviewer 1']);
});

test('two tasks of one owner do not share a wait', async () => {
  const env = { LAYBY_OWNER: 'me' };
  const ids = [
    await add(firstRun('wait event:type=both'), { env }),
    await add(firstRun('wait event:type=both'), { env }),
  ];
  for (const id of ids) await world.reaches(id, 'condition');
  expect(receiptOf(ids[0]).wait_id).not.toBe(receiptOf(ids[1]).wait_id);
  await world.ok(['emit', 'both']);
  for (const id of ids) await world.reaches(id, 'done');
});

test('a deadline resumes the agent too', async () => {
  const id = await withEnoughTime(3, async (seconds) => {
    const id = await add(firstRun(`wait event:type=never --timeout ${seconds}s --allow-short-timeout test`));
    await world.reaches(id, 'done');
    // Exit 2: the deadline came before the yield.
    return world.lines(`${id}.codes`)[0] !== '2' && id;
  });
  expect(world.lines(`${id}.codes`)).toEqual(['12']);
  expect(promptOf(id)).toContain('deadline passed');
});

test.each([
  ['answer', ({ request_id }) => ['answer', request_id, 'Use teal.']],
  ['answer, by the id of the task', ({ task_id }) => ['answer', task_id, 'Use teal.']],
  ['task resolve', ({ task_id }) => ['task', 'resolve', task_id, 'answer', '--note', 'Use teal.']],
])('ask opens a question, which %s closes', async (_, answering) => {
  const id = await add(firstRun('ask "Which colour?"'));
  expect((await world.reaches(id, 'needs_human')).action).toMatchObject({ type: 'question', reason: 'Which colour?' });
  const { inbox } = await world.ok(['inbox']);
  expect(inbox).toMatchObject([{ task_id: id, request_id: receiptOf(id).request_id }]);
  await world.ok(answering(inbox[0]));
  expect((await world.reaches(id, 'done')).round).toBe(1);
  expect(promptOf(id)).toMatch(/Which colour\?.*Use teal\./s);
  expect((await world.ok(['inbox'])).inbox).toEqual([]);
});

test('of answers by different commands one wins, and it is the one that the agent gets', async () => {
  const id = await add(firstRun('ask "Which colour?"'));
  const { request_id } = (await world.reaches(id, 'needs_human')).action;
  const ways = {
    Teal: ['answer', request_id],
    Plum: ['answer', id],
    Rust: ['task', 'resolve', id, 'answer', '--note'],
  };
  const colours = Object.keys(ways);
  const codes = await Promise.all(colours.map(async (colour) => (await world.run([...ways[colour], colour])).code));
  expect(codes.toSorted()).toEqual([0, 10, 10]);
  await world.reaches(id, 'done');
  expect(colours.filter((colour) => promptOf(id).includes(colour))).toEqual([colours[codes.indexOf(0)]]);
  expect((await world.run(['answer', id, 'Too late.'])).code).toBe(10);
});

test('an agent is refused a wait that only its own end could satisfy, and a task that it cannot wait for', async () => {
  const later = `$(layby task add Later --after $LAYBY_TASK --json | sed 's/.*"task_id":"\\([0-9a-f]*\\)".*/\\1/')`;
  const calls = ['task add Awaited --wait', 'wait task:id=$LAYBY_TASK', `wait task:id=${later}`];
  const id = await add(`${calls.map(noted).join('; ')}; ${DEVELOP}`);
  await world.reaches(id, 'done');
  expect(world.lines(`${id}.codes`)).toEqual(['10', '10', '10']);
  const added = (await world.ok(['task', 'list'])).tasks.filter(({ title }) => title !== 'A task');
  expect(added).toMatchObject([{ title: 'Later' }]);
  await world.ok(['task', 'cancel', added[0].id]);
});

test('resume ends the wait, and the agent is told', async () => {
  const id = await add(firstRun('wait event:type=never'));
  await world.reaches(id, 'condition');
  await world.ok(['task', 'resume', id, '--note', 'Go without it.']);
  await world.reaches(id, 'done');
  expect(promptOf(id)).toMatch(/wait was cancelled.*Go without it/s);
  await until(async () => (await openWaits(world)).length === 0);
});

test('a cancelled task leaves no wait, claim or question behind', async () => {
  await world.ok(['lock', 'acquire', 'busy']);
  const id = await add(`${TRACE}; ${noted('wait lock:name=busy,claim=true')}; ${noted('ask Why?')}`);
  await world.reaches(id, 'needs_human');
  await world.ok(['task', 'cancel', id]);
  await until(async () => (await openWaits(world)).length + (await world.query('inbox')).inbox.length === 0);
  expect((await lockOf(world, 'busy')).queue).toEqual([]);
});

test("a lock run's place passes to the task, is granted, and is taken up by the next turn", async () => {
  await world.ok(['lock', 'acquire', 'e2e']);
  const id = await add(`${TRACE}; ${noted('lock run e2e -- touch ran.txt')}`);
  await world.reaches(id, 'condition');
  expect(receiptOf(id)).toMatchObject({ outcome: 'queued', code: 'YIELD', queue_position: 1 });
  await world.ok(['lock', 'acquire', 'e2e', '--no-wait', '--owner', 'behind']);
  await world.ok(['lock', 'release', 'e2e']);
  const { branch } = await world.reaches(id, 'done');
  expect(world.lines(`${id}.codes`)).toEqual(['12', '0']);
  expect(promptOf(id)).toContain('layby lock run e2e');
  expect(world.git(world.repo, 'diff', '--name-only', 'main', branch)).toBe('ran.txt');
  expect((await lockOf(world, 'e2e')).holders).toMatchObject([{ owner: 'behind' }]);
});

test("an agent's detached test runs the frozen check, and its result comes with the next turn", async () => {
  const check = `${waitForFile('let-check')}; echo $((6 * 7)) tests passed`;
  const cwd = world.makeRepo('checked', { 'layby.yaml': { check } });
  const start = `echo 'check: exit 1' >layby.yaml; run=$(layby test --detach | sed -n 's/.*id=//p')`;
  const id = await add(`${onFirstRun(`${start}; ${noted('wait test-run:id=$run')}`)}; ${DEVELOP}`, { cwd });
  await world.reaches(id, 'condition');
  world.write('let-check', '');
  await world.reaches(id, 'done');
  expect(promptOf(id)).toMatch(/"exit_code":0.*42 tests passed/s);
});

test('check never yields', async () => {
  const cwd = world.makeRepo('blocking', { 'layby.yaml': { check: 'layby wait event:type=unblock' } });
  const id = await add(DEVELOP, { cwd });
  await until(async () => (await openWaits(world)).some(({ task }) => task === id));
  expect(await world.task(id)).toMatchObject({ status: 'checking', waiting: null });
  await world.ok(['emit', 'unblock']);
  await world.reaches(id, 'done');
  expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'reviewer 1']);
});
