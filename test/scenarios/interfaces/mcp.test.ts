import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { operations } from '../../../src/operations';
import { APPROVE, DEVELOP } from '../../support/agents';
import { connectMcp } from '../../support/mcp';
import { until, World } from '../../support/world';

const world = new World();
let mcp: Awaited<ReturnType<typeof connectMcp>>;

/** A tool's final receipt, however many handles it takes. */
async function finish(name, input?, server = mcp) {
  let receipt = await server.use(name, input);
  while (receipt.code === 'STILL_WAITING') receipt = await server.use('keep_waiting', { handle: receipt.handle });
  return receipt;
}

const lineOf = async (name) => (await world.query('lock list')).locks.find((lock) => lock.name === name);
const namesOf = (wanted) =>
  Object.entries(operations)
    .filter(([, operation]) => !operation.internal && wanted(operation))
    .map(([name]) => name.replace(/\W/g, '_'));

beforeAll(async () => {
  const loud = world.agent('loud', `${DEVELOP}; seq -f '"line" %g é' 20000`);
  world.configure({ profiles: { loud, dev: world.agent('dev', DEVELOP), rev: world.agent('rev', APPROVE) } });
  mcp = await connectMcp(world, ['--patience', '1s']);
});
afterAll(async () => {
  await mcp.client.close();
  await world.close();
});

test('lists every operation that is not internal, without starting the daemon', async () => {
  const { tools } = await mcp.client.listTools();
  expect(tools.map(({ name }) => name)).toEqual([...namesOf(() => true), 'keep_waiting']);
  expect(tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name)).toEqual([
    ...namesOf(({ reads }) => reads),
    'keep_waiting',
  ]);
  expect(tools.find(({ name }) => name === 'lock_acquire').inputSchema).toMatchObject({
    required: ['name'],
    properties: { priority: { enum: ['low', 'normal', 'high'] }, timeout: { default: '72h' } },
  });
  // Model APIs refuse a schema whose top level is anything but a plain object.
  for (const { inputSchema } of tools) expect(Object.keys(inputSchema).join()).not.toMatch(/anyOf|oneOf|allOf/);
  expect(existsSync(join(world.home, 'daemon.log'))).toBe(false);
});

test('the pages of a log too long for one result leave no line out', async () => {
  const { task_id: id } = await finish('task_add', { title: 'Say much', developer: 'loud', reviewer: 'rev' });
  await finish('task_wait', { id });
  const lines = [];
  for (let page = { more: true }; page.more; lines.push(...page.lines)) {
    page = await finish('task_logs', { id, cursor: page.next_cursor });
    expect(page.truncated).toBeUndefined();
  }
  const said = Array.from({ length: 20_000 }, (_, n) => `"line" ${n + 1} é`);
  expect(lines.filter((line) => !line.startsWith('──'))).toEqual(said);
});

test('runs a task in the repository that cwd names, and a task sees only the tools of agents', async () => {
  const other = world.makeRepo('other');
  const { task_id: id } = await finish('task_add', { title: 'Write', developer: 'dev', reviewer: 'rev', cwd: other });
  expect((await finish('task_wait', { id })).task).toMatchObject({ status: 'done', repo: other });

  const inside = await connectMcp(world, [], { env: { LAYBY_TASK: id, LAYBY_ROLE: 'developer' } });
  const { tools } = await inside.client.listTools();
  expect(tools.map(({ name }) => name)).toEqual([...namesOf(({ agent }) => agent), 'keep_waiting']);
  expect(await inside.use('task_reopen', { id, note: 'More' })).toMatchObject({ isError: true, code: 'OPERATOR_ONLY' });
  await inside.client.close();
});

test('a long call gives a handle, and keeps its place between calls and through a crash', async () => {
  await world.ok(['lock', 'acquire', 'e2e', '--owner', 'holder']);

  const ask = () => mcp.use('lock_acquire', { name: 'e2e' });
  const first = await ask();
  expect(first).toMatchObject({ outcome: 'queued', code: 'STILL_WAITING', isError: false });
  expect(await until(async () => (await ask()).queue_position)).toBe(1);
  expect((await ask()).handle).toBe(first.handle);
  await world.ok(['lock', 'acquire', 'e2e', '--owner', 'later', '--no-wait']);
  expect((await lineOf('e2e')).queue).toMatchObject([{ owner: world.repo, held: false }, { owner: 'later' }]);

  await world.crash();
  await world.ok(['lock', 'release', 'e2e', '--owner', 'holder']);
  expect(await finish('keep_waiting', { handle: first.handle })).toMatchObject({ outcome: 'ok', owner: world.repo });
  expect(await mcp.use('keep_waiting', { handle: first.handle })).toMatchObject({ isError: true, code: 'NOT_FOUND' });
});

test.each(['cancels', 'hangs up'])('when the client %s, the place is held for its next call', async (how) => {
  const name = how.replace(' ', '-');
  await world.ok(['lock', 'acquire', name, '--owner', 'holder']);
  const patient = await connectMcp(world);
  const [stopper, news] = [new AbortController(), []];
  const options = { signal: stopper.signal, onprogress: ({ message }) => news.push(message) };
  const asking = patient.use('lock_acquire', { name }, options).catch(() => 'ended');
  expect(await until(() => news[0])).toMatch(/number 1 in line/);
  await world.ok(['lock', 'acquire', name, '--owner', 'later', '--no-wait']);

  if (how === 'cancels') stopper.abort();
  else await patient.client.close();
  expect(await asking).toBe('ended');
  await until(async () => (await lineOf(name)).queue[0].held);
  expect(await until(async () => (await mcp.use('lock_acquire', { name })).queue_position)).toBe(1);
  await patient.client.close();
});

test.each([
  ['lock_acquire', { name: 'a b' }, 'INVALID', /^name: /],
  ['lock_acquire', { name: 'a', colour: 'red' }, 'INVALID', /colour/],
  ['task_add', { title: 'Write', cwd: '/no/such/place' }, 'INVALID', /not a directory/],
  ['task_show', { id: 'nothing' }, 'NOT_FOUND', /nothing/],
  ['lock_enter', { name: 'a', pid: 1 }, 'INVALID', /no tool/],
])('%s with %j fails with a receipt', async (name, input, code, error) => {
  expect(await finish(name, input)).toMatchObject({ isError: true, code, error: expect.stringMatching(error) });
});

test('layby call takes either spelling of a tool, and exits as the command would', async () => {
  const args = ['--json-args', '{"name":"called"}'];
  expect(await world.ok(['call', 'lock_acquire', ...args])).toMatchObject({ name: 'called', owner: world.repo });
  const late = await world.run(['call', 'lock', 'acquire', '--json-args', '{"name":"called","owner":"b","timeout":1}']);
  expect(late).toMatchObject({ code: 2, receipt: { code: 'PARK_DEADLINE' } });
  expect((await world.ok(['call', 'lock release', ...args])).tickets).toHaveLength(1);
  for (const bad of [['nothing'], ['lock_list', '--json-args', '{'], ['lock_list', '--json-args', '[]']])
    expect((await world.run(['call', ...bad])).code).toBe(4);
});

test('leases a stack, runs a command against it, and gives it back', async () => {
  const db = { provider: 'command', ports: ['DB_PORT'], up: 'true', down: 'true' };
  const cwd = world.makeRepo('stacked', { 'layby.yaml': { stacks: { db } } });
  const { lease_id: id, connection } = await finish('stack_up', { cwd });
  const run = await finish('run', { cwd, stack: 'db', command: ['sh', '-c', 'echo "port $DB_PORT"'] });
  expect(run).toMatchObject({ state: 'passed', log_tail: expect.stringContaining(`port ${connection.DB_PORT}`) });
  expect(await finish('stack_done', { id, reap: true })).toMatchObject({ state: 'reaped' });
});

test('a wait misses nothing between its handles, nor when the server is replaced', async () => {
  const waiting = (type) => ({ conditions: [`event:type=${type}`] });
  const armed = () => until(async () => (await world.query('wait list')).total === 1);
  const { handle } = await mcp.use('wait', waiting('built'));
  await armed();
  await finish('emit', { type: 'built', data: { n: 1 } });
  expect(JSON.stringify((await finish('keep_waiting', { handle })).matched)).toContain('"data":{"n":1}');

  // This agent repeats its call instead of using the handle.
  const { progress, handle: unused } = await mcp.use('wait', waiting('tested'));
  if (!progress) await until(async () => (await mcp.use('keep_waiting', { handle: unused })).progress);
  await finish('emit', { type: 'tested' });
  await until(async () => (await world.query('wait list')).total === 0);
  expect((await finish('wait', waiting('tested'))).matched).toMatchObject([{ type: 'tested' }]);

  const short = await connectMcp(world, ['--patience', '1s']);
  await short.use('wait', waiting('shipped'));
  await armed();
  await short.client.close();
  await finish('emit', { type: 'shipped' });
  expect(await finish('wait', waiting('shipped'))).toMatchObject({ outcome: 'ok', resumed: true });
});

test('asks a person, and waits for the answer', async () => {
  const { request_id: id } = await finish('ask', { question: 'Which port?' });
  const answered = finish('wait', { conditions: [`guidance:request=${id}`] });
  await world.ok(['answer', id, 'Port 81']);
  expect(JSON.stringify((await answered).matched)).toContain('Port 81');
});
