import { waitForFile } from '../../support/agents';
import { Fleet, type Host } from '../../support/fleet';
import { bare, leaseIn, leaseOf, projects, served } from '../../support/stacks';
import { until } from '../../support/world';

const fleet = new Fleet();
const sized = (capacity: number) => ({ pools: { stacks: { capacity } } });
const ANYWHERE = ['stack', 'up', '--host', 'any'];
let laptop: Host;
let server: Host;
let project: ReturnType<typeof projects>;

const lineAt = async (name: string) =>
  (await laptop.ok(['lock', 'list'])).locks.find((lock) => lock.name === 'stacks' && lock.scope === name);

beforeAll(async () => {
  await fleet.start();
  laptop = fleet.host('laptop', sized(1));
  server = fleet.host('server', sized(4));
  server.amend({ fleet: { silent_after: '8s', env: { WORLD: server.dir } } });
  project = projects(laptop);
  await Promise.all([laptop.ok(['start']), server.ok(['start'])]);
  await laptop.sees('server', 'live');
});
afterAll(() => fleet.close());

test("a lease leaves a silent host's line for a host with room, unless it was cancelled", async () => {
  // The server has room for both, once an idle stack that is slow to go has given way.
  const slow = projects(server)({ db: bare({ units: 4, down: waitForFile('gone') }) });
  await server.ok(['stack', 'run', '--', 'true'], slow);
  const [wanted, unwanted] = [project({ db: bare({ units: 2 }) }), project({ db: bare({ units: 2 }) })];
  const waiter = laptop.start([...ANYWHERE, '--idle-ttl', '5h'], wanted);
  const { lease_id } = await leaseOf(laptop, wanted, 'queued');
  const cancelled = (await laptop.ok([...ANYWHERE, '--no-wait'], unwanted)).lease_id;
  await until(async () => (await lineAt('server')).queue_length === 2);

  await server.freeze();
  await laptop.sees('server', 'silent');
  expect((await laptop.run(['stack', 'cancel', cancelled])).code).toBe(8);
  laptop.amend(sized(4));
  await laptop.ok(['host', 'list']);
  const { receipt } = await waiter.done;
  expect(receipt).toMatchObject({ lease_id, state: 'active', host: 'laptop' });
  expect(Date.parse(receipt.expires_at) - Date.parse(receipt.since)).toBeGreaterThan(4 * 3600_000);

  server.thaw();
  await leaseIn(laptop, cancelled, 'reaped');
  await until(async () => (await lineAt('server')).queue_length === 0);
  server.write('gone', '');
  await until(async () => (await lineAt('server'))?.used !== 4);
  expect([laptop.lines(`${lease_id}.steps`), server.lines(`${lease_id}.steps`)]).toEqual([['up'], []]);
  expect(laptop.lines(`${cancelled}.steps`)).toEqual([]);
  await laptop.ok(['stack', 'cancel', lease_id]);
});

test('slots whose stacks are idle or coming up on a silent host get new ones, and the old are torn down later', async () => {
  laptop.amend(sized(1));
  const up = `[ "$WORLD" = '${laptop.dir}' ] || { ${waitForFile('never')}; }`;
  const [used, slow] = [project({ db: bare({ units: 2 }) }), project({ db: bare({ units: 2, up }) })];
  const run = ['stack', 'run', '--host', 'any', '--', 'true'];
  const idle = (await laptop.ok(run, used)).lease_id;
  const waiter = laptop.start(ANYWHERE, slow);
  const begun = (await leaseOf(laptop, slow, 'provisioning')).lease_id;

  await server.freeze();
  await laptop.sees('server', 'silent');
  laptop.amend(sized(4));
  expect(await laptop.ok(run, used)).toMatchObject({ host: 'laptop', exit_code: 0 });
  expect((await waiter.done).receipt).toMatchObject({ host: 'laptop', state: 'active' });

  server.thaw();
  for (const id of [idle, begun]) await leaseIn(laptop, id, 'reaped');
  expect(server.lines(`${idle}.steps`)).toEqual(['up', 'down']);
});

test("a stack that died in its host's reboot is rebuilt", async () => {
  const where = project({ web: served(server) });
  const dead = (await laptop.ok(['stack', 'up', '--host', 'server'], where)).lease_id;
  await until(() => server.killAll() === 0);
  await server.ok(['start']);
  await laptop.sees('server', 'live');
  const { lease_id, connection } = await laptop.ok(['stack', 'up', '--host', 'server'], where);
  expect(lease_id).not.toBe(dead);
  expect(await (await fetch(`http://127.0.0.1:${connection.PORT}`)).text()).toBe('ok');
});
