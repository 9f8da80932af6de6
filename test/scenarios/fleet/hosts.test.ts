import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVE, capFor, DEVELOP, onFirstRun, waitForFile } from '../../support/agents';
import { Fleet, type Host } from '../../support/fleet';
import { until } from '../../support/world';

const fleet = new Fleet();
let laptop: Host;
let server: Host;

const profilesOf = (host: Host) => ({
  dev: host.agent('dev', `echo "said on $LAYBY_HOME"; ${DEVELOP}`, { account: 'team' }),
  capped: host.agent('capped', `${onFirstRun(capFor(3600))}; ${DEVELOP}`, { account: 'team' }),
  large: host.agent('large', 'seq 1 200000 >numbers.txt'),
  reviewer: host.agent('reviewer', APPROVE),
});
const by = (developer: string) => ['--developer', developer, '--reviewer', 'reviewer'];
const lock = async (host: Host, name: string) =>
  (await host.ok(['lock', 'list'])).locks.find((each) => each.name === name);

beforeAll(async () => {
  await fleet.start();
  [laptop, server] = [fleet.host('laptop'), fleet.host('server')];
  laptop.amend({ profiles: profilesOf(laptop), pools: { deploy: { capacity: 1, scope: 'fleet' } } });
  server.amend({ profiles: profilesOf(server), pools: { stacks: { capacity: 7 } } });
  await Promise.all([laptop.ok(['start']), server.ok(['start'])]);
  await Promise.all([laptop.sees('server', 'live'), server.sees('laptop', 'live')]);
});
afterAll(() => fleet.close());

test('each host lists the other with its own pools, and runs no server', async () => {
  const { hosts } = await laptop.ok(['host', 'list']);
  expect(hosts).toMatchObject([
    { name: 'laptop', self: true },
    { name: 'server', self: false, pools: expect.arrayContaining([expect.objectContaining({ capacity: 7 })]) },
  ]);
  expect((await laptop.ok(['status'])).temporal).toEqual({ address: fleet.address, namespace: 'layby' });
  expect((await laptop.spawn(['host', 'list']).done).stdout).toMatch(/server +live .*stacks 0\/7/);
});

test('a task added on one host is parked and resumed from another, and its cap holds for both', async () => {
  const id = await laptop.add('Capped', by('capped'));
  await laptop.reaches(id, 'usage_cap');
  expect((await server.ok(['status'])).accounts).toMatchObject([{ name: 'team' }]);
  const other = await server.add('Shares the account', by('dev'));
  await server.reaches(other, 'usage_cap');
  expect(server.read(`${other}.runs`)).toBe('');

  expect((await server.ok(['task', 'park', id])).task.action.type).toBe('policy_escalation');
  await laptop.reaches(id, 'needs_human');
  await server.ok(['task', 'resume', id]);
  await server.reaches(id, 'done');
  expect(laptop.lines(`${id}.runs`)).toEqual(['developer 1', 'developer 1', 'reviewer 1']);
  expect(server.read(`${id}.runs`)).toBe('');
  await laptop.reaches(other, 'done');
});

test("another host's task can be read, depended on and reopened", async () => {
  const id = await laptop.add('Far away', by('dev'));
  await server.reaches(await server.add('After it', [...by('dev'), '--after', id]), 'done');

  expect((await server.ok(['task', 'logs', id])).lines).toContain(`said on ${laptop.home}`);
  expect((await server.ok(['task', 'diff', id])).diff).toContain('+round 1');
  // An agent of this test finds its world through the environment, which does not travel.
  laptop.amend({
    profiles: profilesOf(laptop),
    pools: { deploy: { capacity: 1, scope: 'fleet' } },
    fleet: { env: { WORLD: laptop.dir } },
  });
  const { task } = await server.ok(['task', 'reopen', id, '--note', 'Once more'], { env: { USER: 'operator-2' } });
  expect(task.events).toContainEqual(expect.objectContaining({ type: 'reopened', by: 'operator-2' }));
  await server.reaches(id, (now) => now.status === 'done' && now.round === 2);
  expect(laptop.lines(`${id}.runs`).at(-1)).toBe('reviewer 2');
});

test('a diff larger than a payload arrives whole, and leaves nothing in a history', async () => {
  const id = await laptop.add('Large', by('large'));
  await laptop.reaches(id, 'done');
  const { diff } = await server.ok(['task', 'diff', id]);
  expect(diff.length).toBeGreaterThan(1_400_000);
  expect(diff).toBe((await laptop.ok(['task', 'diff', id])).diff);
  expect((await (await fleet.client()).workflow.getHandle('desk/laptop').describe()).historyLength).toBe(4);
});

test('a lock that one host declares fleet-wide excludes both, and other locks stay apart', async () => {
  const holder = laptop.start(['lock', 'run', 'deploy', '--', 'sh', '-c', waitForFile('deployed')]);
  await until(async () => (await lock(server, 'deploy'))?.used === 1);
  const waiter = server.start(['lock', 'run', 'deploy', '--', 'cat', join(laptop.dir, 'deployed')]);
  await until(async () => (await lock(laptop, 'deploy')).queue[0]?.host === 'server');
  laptop.write('deployed', 'first');
  expect(await waiter.done).toMatchObject({ code: 0, stdout: expect.stringMatching(/^first/) });
  expect((await holder.done).code).toBe(0);

  for (const host of [laptop, server]) {
    expect((await host.ok(['lock', 'acquire', 'e2e', '--no-wait'])).outcome).toBe('ok');
  }
});

test('a draining host starts nothing new until it is told to again', async () => {
  expect((await laptop.ok(['host', 'drain', 'server'])).host.state).toBe('draining');
  await server.sees('server', 'draining');
  expect(await server.run(['task', 'add', 'Refused', ...by('dev')])).toMatchObject({
    code: 10,
    receipt: { code: 'HOST_DRAINING' },
  });
  await server.ok(['lock', 'run', 'other', '--', 'true']);
  await server.ok(['host', 'drain', '--undo']);
  await laptop.sees('server', 'live');
  expect((await laptop.run(['host', 'drain', 'nowhere'])).code).toBe(11);
});

test('a second daemon with the name, or a copy of the home, is refused', async () => {
  const twin = fleet.host('server');
  expect(await twin.run(['start'])).toMatchObject({ code: 10, receipt: { code: 'HOST_NAME_TAKEN' } });
  const copy = fleet.host('server');
  for (const file of ['home.json', 'home.id']) cpSync(join(server.home, file), join(copy.home, file));
  expect((await copy.run(['start'])).receipt.code).toBe('HOST_NAME_TAKEN');
  expect((await laptop.run(['host', 'forget', 'server'])).code).toBe(10);

  twin.amend({ host: 'spare' });
  await twin.ok(['start']);
  await laptop.sees('spare', 'live');
  await twin.ok(['stop']);
  await laptop.sees('spare', 'silent');
});

test('one owner on two hosts is two owners', async () => {
  const acquire = (host: Host) => host.ok(['lock', 'acquire', 'deploy', '--no-wait'], { env: { LAYBY_OWNER: 'same' } });
  const release = (host: Host) => host.ok(['lock', 'release', 'deploy'], { env: { LAYBY_OWNER: 'same' } });
  await acquire(laptop);
  expect((await acquire(server)).outcome).toBe('queued');
  await release(server);
  expect(await lock(server, 'deploy')).toMatchObject({ holders: [{ host: 'laptop' }], queue: [] });
  await release(laptop);
});

test('events, questions, recorded runs and claims cross hosts', async () => {
  const { next_cursor } = await laptop.ok(['emit', 'earlier']);
  const { request_id } = await laptop.ok(['ask', 'Which port?']);
  const conditions = ['event:type=built', `guidance:request=${request_id}`, 'lock:name=e2e,host=server,claim=true'];
  await laptop.ok(['lock', 'release', 'e2e']);
  const waiter = laptop.start(['wait', '--all', '--since', next_cursor, ...conditions]);
  await until(async () => (await server.query('wait list')).total === 1);
  await server.ok(['emit', 'built', '--subject', 'on the server']);
  await server.ok(['answer', request_id, '5432']);
  await server.ok(['lock', 'release', 'e2e']);
  expect((await waiter.done).receipt.matched).toMatchObject([
    { subject: 'on the server' },
    { answer: '5432' },
    { claimed: true },
  ]);
  expect((await laptop.ok(['lock', 'release', 'e2e'])).tickets).toHaveLength(1);

  const { run_id } = await server.ok(['run', '--', 'echo', 'ran there']);
  await until(async () => (await laptop.run(['run', 'show', run_id])).receipt.log_tail === 'ran there');
});

test('the relay ignores what is not sealed, and loses no news as it starts a fresh history', async () => {
  const client = await fleet.client();
  const runOf = async () => {
    const request = { namespace: 'layby', execution: { workflowId: 'relay/fleet' } };
    return (await client.workflowService.describeWorkflowExecution(request)).workflowExecutionInfo;
  };
  const before = await runOf();
  for (let events = Number(before.historyLength); events <= 500; events++)
    await client.workflow.getHandle('relay/fleet').signal('news', { steps: 'forged' });
  await until(async () => {
    const { next_cursor, cursor } = await server.ok(['emit', 'tick']);
    expect((await laptop.ok(['wait', 'event:type=tick', '--since', cursor])).next_cursor.split('-')[0]).toBe(
      next_cursor.split('-')[0],
    );
    return (await runOf()).execution.runId !== before.execution.runId;
  });
  await laptop.ok(['stop']);
  await laptop.ok(['start']);
});

test('news still arrives after the cluster has been down', async () => {
  await fleet.kill();
  await fleet.start();
  const id = await server.add('After the outage', by('dev'));
  await until(async () => (await laptop.run(['task', 'show', id])).receipt.task?.status === 'done');
});
