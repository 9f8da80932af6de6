// The real SDK against a stand-in. It needs no other program, so it is not among the tests in test/real.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { APPROVE, DEVELOP, waitForFile } from '../../support/agents';
import { LINEAR_KEY, Linear } from '../../support/linear';
import { openHistories } from '../../support/payloads';
import { waiting } from '../../support/waits';
import { until, World } from '../../support/world';

const world = new World();
let linear: Awaited<ReturnType<typeof Linear.start>>;

beforeAll(async () => {
  linear = await Linear.start();
  Object.assign(world.env, linear.env);
  world.configure({
    polling: { interval: 0 },
    limits: { backoff_first: 1, backoff_longest: 1 },
    profiles: {
      dev: world.agent('dev', DEVELOP),
      slow: world.agent('slow', waitForFile('never')),
      ok: world.agent('ok', APPROVE),
    },
  });
  world.write('repo/layby.yaml', 'task: { developer: dev, reviewer: ok }\n');
});
afterAll(async () => {
  await world.close();
  linear.stop();
});

test('blockers become dependencies, and the status is written back', async () => {
  const [outside, related, finished] = ['Todo', 'Todo', 'Done'].map((state) => linear.openIssue('Other', { state }));
  const relations = [
    ['related', related],
    ['blocks', finished],
    ['blocks', outside],
  ];
  const first = linear.openIssue('First', { description: '- [ ] It works', relations });
  const second = linear.openIssue('Second', { relations: [['blocks', first]] });
  const { task_ids } = await world.ok(['task', 'add', '--issue', second.identifier, first.identifier.toLowerCase()]);

  const blocked = await world.reaches(task_ids[0], 'dependency');
  expect(blocked).toMatchObject({ title: 'First', accept: ['It works'], waiting: { detail: outside.identifier } });
  expect((await world.task(task_ids[1])).after).toEqual([task_ids[0]]);
  expect(first.history).toEqual(['Todo']);

  await world.crash();
  linear.move(outside, 'Done');
  await world.reaches(task_ids[1], 'done');
  // A branch has yet to be merged, so its issue is not done.
  await until(() => [first, second].every(({ history }) => history.length > 2));
  for (const { history } of [first, second]) expect(history).toEqual(['Todo', 'In Progress', 'In Review']);
});

test('issues that block each other are refused, even through one that was not asked for', async () => {
  const first = linear.openIssue('First');
  const second = linear.openIssue('Second', { relations: [['blocks', first]] });
  const third = linear.openIssue('Third', { relations: [['blocks', second]] });
  first.relations = [['blocks', third]];
  const [a, b, c] = [first, second, third].map(({ identifier }) => identifier);
  const { code, receipt } = await world.run(['task', 'add', '--issue', a]);
  expect([code, receipt.code]).toEqual([10, 'DEADLOCK']);
  expect(receipt.error).toContain(`${a} is blocked by ${c}, which is blocked by ${b}, which is blocked by ${a}`);
});

test('tasks whose issues came to block each other go to a person', async () => {
  const second = linear.openIssue('Second');
  const first = linear.openIssue('First', { relations: [['blocks', second]] });
  const ids = [(await world.ok(['task', 'add', '--issue', first.identifier])).task_id];
  [first.relations, second.relations] = [[], [['blocks', first]]];
  ids.push((await world.ok(['task', 'add', '--issue', second.identifier])).task_id);
  const { reason } = await until(async () => (await world.query('inbox')).inbox[0]);
  for (const id of ids) expect(reason).toContain(`the task ${id} comes after`);
  for (const id of ids) await world.ok(['task', 'cancel', id]);
});

test("a cancelled task gives its issue back, and Linear's outage holds up no work", async () => {
  const [dropped, unlucky] = [linear.openIssue('Dropped'), linear.openIssue('Unlucky')];
  const { task_id } = await world.ok(['task', 'add', '--issue', dropped.identifier, '--developer', 'slow']);
  await world.reaches(task_id, 'developing');
  await world.ok(['task', 'cancel', task_id]);
  await until(() => dropped.history.length > 2);
  expect(dropped.history).toEqual(['Todo', 'In Progress', 'Todo']);

  let failures = 2;
  linear.fault = (operation) => operation === 'updateIssue' && failures-- > 0 && { status: 503, body: {} };
  const { task } = await world.ok(['task', 'add', '--issue', unlucky.identifier, '--wait']);
  expect(task.events.map(({ type }) => type)).toContain('issue_not_updated');
  await until(() => unlucky.history.length > 1);
  expect(unlucky.history).toEqual(['Todo', 'In Review']);
});

test('waits for a state and for any change survive the death of the waiter and of the daemon', async () => {
  const issue = linear.openIssue('Watched');
  const conditions = ['', ',state=in review', ',state=started'].map(
    (more) => `linear:issue=${issue.identifier}${more}`,
  );
  for (const condition of conditions) await (await waiting(world, [condition])).kill();
  await world.crash();
  linear.move(issue, 'In Review');
  for (const condition of conditions) {
    expect(await world.ok(['wait', condition])).toMatchObject({ resumed: true, matched: [{ state: 'In Review' }] });
  }
});

test('a rate limit marks a wait as stale', async () => {
  const issue = linear.openIssue('Limited');
  const waiter = await waiting(world, [`linear:issue=${issue.identifier},state=Done`]);
  const errors = [{ message: 'Rate limit exceeded', extensions: { type: 'ratelimited' } }];
  linear.fault = () => ({ status: 400, headers: { 'retry-after': '1' }, body: { errors } });
  await until(() => waiter.output.stderr.includes('stale: Linear: Rate limit exceeded'));
  linear.fault = () => undefined;
  linear.move(issue, 'Done');
  expect((await waiter.done).code).toBe(0);
});

test("the caller's proxy is used, unless NO_PROXY says otherwise", async () => {
  const tunnels = [];
  const proxy = createServer().on('connect', ({ url }, client) => {
    tunnels.push(url);
    const server = connect(Number(new URL(linear.env.LINEAR_API_URL).port), '127.0.0.1');
    for (const socket of [client, server]) socket.on('error', () => {});
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(server).pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const HTTP_PROXY = `127.0.0.1:${proxy.address().port}`;
  const args = ['wait', `linear:issue=${linear.openIssue('Proxied').identifier},state=Todo`];
  try {
    await world.ok(args, { env: { HTTP_PROXY, NO_PROXY: '127.0.0.1' } });
    expect(tunnels).toEqual([]);
    await world.ok(args, { env: { HTTP_PROXY } });
    expect(tunnels).toContain(new URL(linear.env.LINEAR_API_URL).host);
  } finally {
    proxy.close();
  }
});

test.each([
  [['wait', 'linear:issue=ENG-1'], { HTTPS_PROXY: 'http://' }, 4, 'not the address of a proxy'],
  [['task', 'add', '--issue', 'ENG-999'], {}, 11, 'not found'],
  [['task', 'add', '--issue', 'ENG-3'], {}, 10, 'is closed'],
  [['task', 'add', '--issue', 'ENG-1'], { LINEAR_API_KEY: '' }, 3, 'LINEAR_API_KEY is not set'],
  [['wait', 'linear:issue=ENG-1'], { LINEAR_API_KEY: 'lin_api_revoked' }, 3, 'not authenticated'],
  [['wait', 'linear:issue=ENG-1,state=Shipped'], {}, 4, 'it has Backlog, Todo'],
  [['wait', 'linear:issue=12'], {}, 4, 'such as ENG-123'],
])('%j with %j exits %i', async (args, env, exit, words) => {
  const { code, receipt } = await world.run(args, { env });
  expect([code, receipt.error]).toEqual([exit, expect.stringContaining(words)]);
});

test('once all has ended, the key is in no history and no file of the home', async () => {
  const holders = () =>
    readdirSync(world.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(LINEAR_KEY))
      .map(({ name }) => name);
  expect(holders()).toEqual([]);
  const history = await openHistories(world);
  expect(history).toContain('https://linear.app/acme/issue/');
  expect(history).not.toContain(LINEAR_KEY);
});
