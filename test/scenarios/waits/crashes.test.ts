// Every condition loses its waiter, the daemon and the server in the middle, and comes true while nobody waits.
import { setTimeout as sleep } from 'node:timers/promises';
import { APPROVE, capFor, DEVELOP, onFirstRun, waitForFile } from '../../support/agents';
import { withEnoughTime } from '../../support/deadlines';
import { bare, projects } from '../../support/stacks';
import { lockOf, openWaits, SHORT, waiting, waitingOrEnded } from '../../support/waits';
import { until, World } from '../../support/world';

const world = new World();
afterAll(() => world.close());

const project = projects(world);
const other = ['--owner', 'other'];
const takenByOther = async (name: string, condition: string) => {
  await world.ok(['lock', 'acquire', name, ...other]);
  return { condition, happen: () => world.ok(['lock', 'release', name, ...other]) };
};

/** Each sets the scene, and gives the condition, what makes it true, and what its match must say. */
const SCENARIOS = {
  event: async () => ({
    condition: 'event:type=built',
    happen: () => world.ok(['emit', 'built', '--data', '[1]']),
    match: { data: [1] },
  }),
  chat: async () => ({
    condition: 'chat:channel=ops',
    happen: () => world.ok(['post', 'ops', 'hello']),
    match: { text: 'hello' },
  }),
  async guidance() {
    const { request_id } = await world.ok(['ask', 'Which?']);
    const happen = () => world.ok(['answer', request_id, 'That one.']);
    return { condition: `guidance:request=${request_id}`, happen, match: { answer: 'That one.' } };
  },
  async 'test-run'() {
    const script = `${waitForFile('finish-run')}; echo the last line; exit 3`;
    const { run_id } = await world.ok(['run', '--detach', '--', 'sh', '-c', script]);
    const match = { state: 'failed', exit_code: 3, log_tail: 'the last line' };
    return { condition: `test-run:id=${run_id}`, happen: () => world.write('finish-run', ''), match };
  },
  async task() {
    const id = await world.add('Slow', ['--developer', 'slow', '--reviewer', 'reviewer']);
    return { condition: `task:id=${id}`, happen: () => world.write('finish-task', ''), match: { status: 'done' } };
  },
  async account() {
    await world.reaches(await world.add('Capped', ['--developer', 'capped', '--reviewer', 'reviewer']), 'usage_cap');
    const happen = () => world.ok(['account', 'clear', 'capped']);
    return { condition: 'account:name=capped', happen, match: { state: 'open' } };
  },
  async lease() {
    const [first, second] = [project({ db: bare() }), project({ db: bare() })];
    const holder = await world.ok(['stack', 'up'], first);
    const { lease_id } = await world.ok(['stack', 'up', '--no-wait'], second);
    const happen = () => world.ok(['stack', 'cancel', holder.lease_id]);
    return { condition: `lease:id=${lease_id},state=active`, happen, match: { state: 'active' } };
  },
  lock: async () => ({ ...(await takenByOther('plain', 'lock:name=plain')), match: { name: 'plain' } }),
  claim: async () => ({ ...(await takenByOther('won', 'lock:name=won,claim=true')), match: { claimed: true } }),
  capacity: async () => ({ ...(await takenByOther('gpu', 'capacity:pool=gpu,slots>=1')), match: { position: 1 } }),
  timer: async (seconds: number) => ({
    condition: `timer:duration=${seconds}s`,
    happen: () => {},
    match: { kind: 'timer' },
  }),
};

describe('a waiter, the daemon and the server are killed', () => {
  const staged = {};
  beforeAll(async () => {
    world.configure({
      pools: { agents: { capacity: 2 }, stacks: { capacity: 1 } },
      profiles: {
        slow: world.agent('slow', `${waitForFile('finish-task')}; ${DEVELOP}`),
        capped: world.agent('capped', `${onFirstRun(capFor(3600))}; ${DEVELOP}`),
        reviewer: world.agent('reviewer', APPROVE),
      },
    });
    for (const [name, stage] of Object.entries(SCENARIOS)) {
      // The timer's waiter must be killed before it is due.
      staged[name] = await withEnoughTime(5, async (seconds) => {
        const scene = await stage(seconds);
        const waiter = await waitingOrEnded(world, [scene.condition]);
        await waiter.kill();
        const wait = (await openWaits(world)).find(({ id }) => id === waiter.id);
        return wait && { ...scene, id: wait.id, deadline: wait.deadline };
      });
    }
    await world.crash();
    for (const name of Object.keys(SCENARIOS)) await staged[name].happen();
    await world.crash(['daemon']);
  });

  test.each(Object.keys(SCENARIOS))('%s: the same wait has the match and its first deadline', async (name) => {
    const { condition, match, id, deadline } = staged[name];
    // A resumed wait is exempt from the floor.
    const receipt = await world.ok(['wait', condition, '--timeout', '1s']);
    expect(receipt).toMatchObject({ wait_id: id, resumed: true, deadline, matched: [match] });
  });

  test('a result is handed over once', async () => {
    expect((await world.run(['wait', 'event:type=built', '--timeout', '0', ...SHORT])).code).toBe(2);
  });
});

test('a waiter outlives the daemon and the server, and says so', async () => {
  const waiter = await waiting(world, ['event:type=a', 'event:type=b', '--all']);
  await world.ok(['emit', 'a']);
  await world.crash();
  await world.ok(['emit', 'b']);
  const { receipt } = await waiter.done;
  expect(receipt).toMatchObject({ wait_id: waiter.id, matched: [{ type: 'a' }, { type: 'b' }] });
  expect(receipt.incident.outages).not.toEqual([]);
});

test("a dead waiter's claim is held: others pass it, and it keeps its place", async () => {
  await world.ok(['lock', 'acquire', 'kept', ...other]);
  await (await waiting(world, ['lock:name=kept,claim=true'])).kill();
  await until(async () => (await lockOf(world, 'kept')).queue[0].held);
  for (const owner of ['second', 'third']) await world.ok(['lock', 'acquire', 'kept', '--no-wait', '--owner', owner]);
  await world.ok(['lock', 'release', 'kept', ...other]);
  const waiter = await waiting(world, ['lock:name=kept,claim=true']);
  await world.ok(['lock', 'release', 'kept', '--owner', 'second']);
  expect((await waiter.done).code).toBe(0);
});

test('a claim whose place was given up is not resumed, but made anew', async () => {
  await world.ok(['lock', 'acquire', 'unheard', ...other]);
  const waiter = await waiting(world, ['lock:name=unheard,claim=true']);
  await waiter.kill();
  const { ticket } = await until(async () => (await lockOf(world, 'unheard')).queue.find(({ held }) => held));
  expect(ticket).toContain(waiter.id);
  await world.ok(['lock', 'cancel', 'unheard']);
  await until(async () => (await openWaits(world)).some(({ id, state }) => id === waiter.id && state === 'failed'));
  expect((await waiting(world, ['lock:name=unheard,claim=true'])).id).not.toBe(waiter.id);
});

test('--heartbeat renews a lock for as long as its waiter lives', async () => {
  const waiter = await waiting(world, ['event:type=never', '--heartbeat']);
  await withEnoughTime(3, async (seconds) => {
    world.configure({ queue: { lock_max_age: `${seconds}s` } });
    const { expires } = await world.ok(['lock', 'acquire', 'alive']);
    await until(() => Date.now() > Date.parse(expires) + 500);
    return (await lockOf(world, 'alive')).holders.length === 1;
  });
  await waiter.kill();
  await until(async () => (await lockOf(world, 'alive')).holders.length === 0);
});

test('a wait that is taken up has the heartbeat of its new waiter', async () => {
  await (await waiting(world, ['event:type=beat'])).kill();
  const { id } = await waiting(world, ['event:type=beat', '--heartbeat']);
  await until(async () => (await openWaits(world)).find((wait) => wait.id === id).heartbeat);
  expect((await openWaits(world)).filter(({ conditions }) => conditions[0] === 'event:type=beat')).toHaveLength(1);
});

test('a result that nobody fetches lapses, and the same wait then starts afresh', async () => {
  world.configure({ waits: { keep_result: '1s' } });
  const waiter = await waiting(world, ['event:type=unfetched']);
  await waiter.kill();
  await world.ok(['emit', 'unfetched']);
  await until(async () => !(await openWaits(world)).some(({ id }) => id === waiter.id));
  expect((await waiting(world, ['event:type=unfetched'])).id).not.toBe(waiter.id);
});

test('Ctrl-C cancels a wait that Temporal has yet to store', async () => {
  const { temporal } = await world.ok(['start']);
  process.kill(temporal.pid, 'SIGSTOP');
  const waiter = world.start(['wait', 'event:type=hasty']);
  // Nothing shows these moments. If a pause is too short the test proves less, but does not fail.
  await sleep(500);
  waiter.child.kill('SIGINT');
  await sleep(300);
  process.kill(temporal.pid, 'SIGCONT');
  await waiter.done;
  await world.ok(['emit', 'later']);
  expect((await openWaits(world)).flatMap(({ conditions }) => conditions)).not.toContain('event:type=hasty');
});

test('a deadline that passes while the daemon is stopped is unconfirmed, and the same wait then tells', async () => {
  const { temporal } = await world.ok(['start']);
  const { args, waiter } = await withEnoughTime(3, async (seconds) => {
    const args = [`event:type=unseen-${seconds}`, '--timeout', `${seconds}s`, ...SHORT];
    const earliestDeadline = Date.now() + seconds * 1000;
    const waiter = await waitingOrEnded(world, args);
    // A frozen server keeps the deadline from coming before the stop, however slow that is.
    process.kill(temporal.pid, 'SIGSTOP');
    if (Date.now() < earliestDeadline) return { args, waiter };
    process.kill(temporal.pid, 'SIGCONT');
  });
  await world.ok(['stop']);
  expect(await waiter.done).toMatchObject({ code: 2, receipt: { code: 'WAIT_UNCONFIRMED', outcome: 'timeout' } });
  expect((await world.run(['wait', ...args])).receipt).toMatchObject({ code: 'WAIT_DEADLINE', wait_id: waiter.id });
});
