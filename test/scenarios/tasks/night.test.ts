import { APPROVE, answer, capFor, DEVELOP, onFirstRun, waitForFile } from '../../support/agents';
import { until, World } from '../../support/world';

const world = new World();
const HOUR = 3_600_000;
const add = (developer, ...flags) => world.add('A task', ['--developer', developer, '--reviewer', 'ok', ...flags]);
const runs = (id) => world.lines(`${id}.runs`);
const clock = (ms) => new Date(ms).toISOString().slice(11, 16);
// Whole hours away from now, so that no test meets an edge.
const OPENS = Math.floor(Date.now() / HOUR + 4) * HOUR;
const CLOSED = `${clock(OPENS)}-${clock(OPENS + HOUR)}`;
const spends = (cost_usd) => answer({ usage: { cost_usd, input_tokens: 100, output_tokens: 20 } });

let agents;
function configure(rules = {}, limits = {}) {
  const profiles = Object.fromEntries(
    Object.entries(agents).map(([name, agent]) => [name, { ...agent, ...rules[name] }]),
  );
  world.configure({ profiles, limits: { wait_budget: '2h', ...limits }, pools: { agents: { capacity: 1 } } });
}

beforeAll(() => {
  const program = world.write('idle.js', 'setInterval(() => {}, 1000)');
  agents = {
    ok: world.agent('ok', APPROVE),
    dev: world.agent('dev', `echo $LAYBY_TASK >>"$WORLD/order"; ${DEVELOP}`),
    other: world.agent('other', DEVELOP),
    slow: world.agent('slow', `${DEVELOP}; ${waitForFile('$LAYBY_TASK.go')}`),
    capped: world.agent('capped', capFor(3600), { fallback: 'other' }),
    costly: world.agent('costly', `${DEVELOP}; ${spends(3)}`),
    greedy: world.agent('greedy', `${onFirstRun(`${spends(0)}; exec node "${program}"`)}\n${DEVELOP}`),
    looping: world.agent('looping', `${DEVELOP}; ${spends(3)}; while :; do sleep 0.2; done`),
    parent: world.agent(
      'parent',
      `${DEVELOP}; ${spends(3)}; layby task add Child --developer costly --reviewer ok --json >"$WORLD/child"`,
    ),
    codex: { runtime: 'codex', bin: world.script('never', 'exit 1') },
  };
});
beforeEach(() => {
  configure();
  world.write('order', '');
});
afterAll(() => world.close());

test('closed hours hold tasks through a crash and a change of zone, and they then start by priority', async () => {
  configure({ dev: { hours: CLOSED } });
  const ids = [];
  for (const priority of ['spare', 'low', 'normal', 'low']) ids.push(await add('dev', '--priority', priority));
  for (const id of ids) expect((await world.reaches(id, 'schedule')).waiting.until).toBe(new Date(OPENS).toISOString());
  await world.ok(['task', 'priority', ids[3], 'HIGH']);

  await world.crash(['daemon']);
  await world.ok(['start'], { env: { TZ: 'Etc/GMT-1' } });
  const { tasks } = await world.query('status');
  expect(tasks.map(({ waiting }) => Date.parse(waiting.until))).toEqual(ids.map(() => OPENS - HOUR));
  expect(world.lines('order')).toEqual([]);

  configure();
  for (const id of ids) await world.reaches(id, 'done');
  expect(world.lines('order')).toEqual(ids.toReversed());
});

test('a resume passes the hours for one run, and a fallback with other hours is used', async () => {
  configure({ dev: { hours: CLOSED }, ok: { hours: CLOSED } });
  const id = await add('dev');
  await world.reaches(id, 'schedule');
  await world.ok(['task', 'resume', id]);
  await world.reaches(id, ({ status, waiting }) => status === 'reviewing' && waiting?.reason === 'schedule');
  expect(runs(id)).toEqual(['developer 1']);

  configure({ dev: { hours: CLOSED, fallback: 'other' } });
  const task = await world.reaches(await add('dev'), 'done');
  expect(task.events.find(({ type }) => type === 'run_started')).toMatchObject({
    profile: 'other',
    fallback_for: 'dev',
  });
  await world.reaches(id, 'done');
});

test('a task waits for whichever comes first, a reset or the hours of its fallback', async () => {
  configure({ other: { hours: CLOSED } });
  const id = await add('capped');
  expect(Date.parse((await world.reaches(id, 'usage_cap')).waiting.until)).toBeLessThan(OPENS);
  configure();
  await world.reaches(id, 'done');
});

test('--at holds a task until then', async () => {
  const { task } = await world.ok(['task', 'add', 'Soon', '--developer', 'dev', '--reviewer', 'ok', '--at', 'in 2s']);
  const { events } = await world.reaches(task.id, 'done');
  expect(events.find(({ type }) => type === 'run_started').at >= task.at).toBe(true);
});

test('a pause lets a run end, starts no check or agent, survives a crash, and leaves locks alone', async () => {
  const cwd = world.makeRepo('checked', { 'layby.yaml': { check: 'echo check >>"$WORLD/checks"' } });
  const first = await world.add('First', ['--developer', 'slow', '--reviewer', 'ok'], { cwd });
  await world.reaches(first, ({ running }) => running);
  expect(await world.ok(['pause'])).toMatchObject({ paused: true, until: null, running: [first] });
  const [normal, urgent] = [await add('dev'), await add('dev')];
  world.write(`${first}.go`, '');
  for (const id of [first, normal, urgent]) await world.reaches(id, 'paused');
  await world.ok(['task', 'priority', urgent, 'high']);
  await until(
    async () => (await world.query('status')).pools.find(({ name }) => name === 'agents').queue[0].task === urgent,
  );
  expect((await world.run(['task', 'resume', normal])).receipt.recovery).toBe('layby unpause');

  await world.crash(['daemon']);
  await world.ok(['lock', 'run', 'db', '--', 'true']);
  expect([world.lines('checks'), world.lines('order')]).toEqual([[], []]);
  await world.ok(['pause', '--for', '1s']);
  for (const id of [first, normal, urgent]) await world.reaches(id, 'done');
  expect(world.lines('order')).toEqual([urgent, normal]);
});

test('pause --now stops an agent and a check, and neither counts as a failure', async () => {
  const cwd = world.makeRepo('stopped', {
    'layby.yaml': { check: `echo check >>"$WORLD/slow-checks"; ${waitForFile('check.go')}` },
  });
  const id = await world.add('Stopped', ['--developer', 'slow', '--reviewer', 'ok'], { cwd });
  for (const [hasBegun, release] of [
    [() => runs(id).length > 0, `${id}.go`],
    [() => world.read('slow-checks'), 'check.go'],
  ]) {
    await until(hasBegun);
    await world.ok(['pause', '--now']);
    await world.reaches(id, 'paused');
    world.write(release, '');
    await world.ok(['unpause']);
  }
  const { events } = await world.reaches(id, 'done');
  expect(events.flatMap(({ stop }) => stop ?? [])).toEqual(['held', 'finished', 'finished']);
  expect(events.filter(({ type }) => /retrying|failed|flaky/.test(type))).toEqual([]);
  expect(world.lines('slow-checks')).toHaveLength(2);
});

test('a pause holds the check before a landing too', async () => {
  const cwd = world.makeRepo('landing', { 'layby.yaml': { check: 'echo check >>"$WORLD/landing-checks"' } });
  const id = await world.add('Land', ['--developer', 'dev', '--reviewer', 'ok'], { cwd });
  await world.reaches(id, 'done');
  world.write('landing/new.txt', 'new');
  world.git(cwd, 'add', '-A');
  world.git(cwd, 'commit', '-qm', 'Move on');
  await world.ok(['pause']);
  const landing = world.start(['land', id], { cwd });
  await until(async () => /running check/.test(JSON.stringify(await world.query('review')) + landing.output.stderr));
  expect(world.lines('landing-checks')).toHaveLength(1);
  await world.ok(['unpause']);
  expect((await landing.done).code).toBe(0);
  expect(world.lines('landing-checks')).toHaveLength(2);
});

test('a budget covers the tasks that an agent adds, and a person can raise it', async () => {
  const parent = await add('parent', '--max-cost', '$5');
  await world.reaches(parent, 'done');
  const child = JSON.parse(world.read('child')).task_id;
  const { action } = await world.reaches(child, 'needs_human');
  expect(action.reason).toContain(`task ${parent} is spent: $6.00 of $5.00`);
  expect((await world.run(['task', 'resume', child])).code).toBe(10);
  await world.ok(['task', 'resume', child, '--max-cost', '7']);
  await world.reaches(child, 'done');

  // The limit that was set last counts, also if it is lower.
  await world.ok(['task', 'reopen', parent, '--note', 'More.']);
  await world.reaches(parent, 'needs_human');
  await world.ok(['task', 'budget', parent, '--max-cost', '6.50']);
  expect((await world.run(['task', 'resume', parent])).receipt.error).toContain('of $6.50');
  await world.ok(['task', 'cancel', parent]);
});

test('a run is stopped when the usage that it reports passes the limit', async () => {
  const id = await add('greedy', '--max-tokens', '100');
  expect(await world.reaches(id, 'needs_human')).toMatchObject({ last_stop: 'held', usage: { input_tokens: 100 } });
  await world.ok(['task', 'cancel', id]);
});

test('so is a script that always has a command under way', async () => {
  const id = await add('looping', '--max-cost', '1');
  expect((await world.reaches(id, 'needs_human')).action.cause).toBe('budget');
  await world.ok(['task', 'cancel', id]);
});

test('a spent day waits for midnight, whatever is pruned or restarted', async () => {
  // Its noon is now, so that the day does not end during the test.
  const offset = 12 - new Date().getUTCHours();
  await world.crash(['daemon']);
  await world.ok(['start'], { env: { TZ: `Etc/GMT${offset > 0 ? '-' : '+'}${Math.abs(offset)}` } });
  await world.reaches(await add('costly'), 'done');
  await world.ok(['prune']);
  configure({}, { daily_cost: 3 });
  const id = await add('dev');
  const { waiting } = await world.reaches(id, 'budget');
  expect((Date.parse(waiting.until) + offset * HOUR) % (24 * HOUR)).toBe(0);
  expect((await world.run(['task', 'resume', id])).code).toBe(10);
  configure({}, { daily_cost: 100 });
  await world.reaches(id, 'done');
});

test.each([
  [['--developer', 'codex', '--max-cost', '5'], {}, /codex reports no cost.*--max-tokens/],
  [['--developer', 'codex'], { daily_cost: 5 }, /codex reports no cost.*limits.daily_tokens/],
  [['--at', '7'], {}, /--at.*ambiguous/],
  [['--priority', 'urgent'], {}, /low, normal, high or spare/],
])('task add %j is refused', async (flags, limits, message) => {
  configure({}, limits);
  const { code, receipt } = await world.run(['task', 'add', 'Refused', ...flags]);
  expect([code, receipt.error]).toEqual([4, expect.stringMatching(message)]);
});
