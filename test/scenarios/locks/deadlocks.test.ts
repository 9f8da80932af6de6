import { APPROVE, DEVELOP, onFirstRun, waitForFile } from '../../support/agents';
import { bare, projects } from '../../support/stacks';
import { lockOf, waiting } from '../../support/waits';
import { until, World } from '../../support/world';

const world = new World();
const profiles = { ok: world.agent('ok', APPROVE), dev: world.agent('dev', DEVELOP) };
const pools = { agents: { capacity: 4 }, stacks: { capacity: 1 }, wide: { capacity: 2 }, fair: { capacity: 2 } };
const configure = () => world.configure({ pools, profiles, waits: { yield_after: '1s' } });
const DEADLOCK = { code: 10, receipt: { code: 'DEADLOCK' } };
beforeAll(configure);
afterAll(() => world.close());

const lock = (verb: string, name: string, owner: string, ...more: string[]) => [
  'lock',
  verb,
  name,
  '--owner',
  owner,
  ...more,
];
const inLine = (name: string, length = 1) => until(async () => (await lockOf(world, name)).queue.length === length);
const held = (name: string, count = 1) => until(async () => (await lockOf(world, name)).holders.length === count);

/** Holds `outer`, and runs `inner` inside that once the file `gate` exists. */
const nested = (outer: string, gate: string, inner: string, options?: object) =>
  world.start([...outer.split(' '), '--', 'sh', '-c', `${waitForFile(gate)}; layby ${inner} -- true`], options);

/** Returns once layby has refused a fresh deadlock, and so has judged all that was waiting before. */
async function judged(name: string) {
  const [a, b] = [`${name}-a`, `${name}-b`];
  for (const each of [a, b]) await world.ok(lock('acquire', each, each));
  const first = world.start(lock('acquire', b, a));
  await inLine(b);
  const second = await world.run(lock('acquire', a, b));
  await world.ok(lock('release', b, b));
  return [await first.done, second];
}

test('of two owners that wait for each other, the later is refused and keeps what it has', async () => {
  const [first, second] = await judged('pair');
  expect([first.code, second]).toMatchObject([0, DEADLOCK]);
  expect(second.receipt.error).toContain(
    'pair-b waits for "pair-a"; "pair-a" is held by pair-a; pair-a waits for "pair-b"; "pair-b" is held by pair-b',
  );
});

test('of three nested runs in a ring, one is refused and the others finish', async () => {
  const ring = ['x', 'y', 'z'];
  const runs = ring.map((name, index) => nested(`lock run ${name}`, 'ring', `lock run ${ring[(index + 1) % 3]}`));
  for (const name of ring) await held(name);
  world.write('ring', '');
  const ends = await Promise.all(runs.map(({ done }) => done));
  expect(ends.map(({ code }) => code).sort()).toEqual([0, 0, 10]);
  for (const name of ring) expect(ends.find(({ code }) => code === 10).stderr).toContain(`"${name}" is held by`);
});

test('a stack and a lock that are taken in opposite orders', async () => {
  const project = projects(world);
  const runs = [
    nested('stack run', 'mixed', 'lock run mixed', project({ db: bare() })),
    nested('lock run mixed', 'mixed', 'stack run', project({ db: bare() })),
  ];
  await held('mixed');
  await held('stacks');
  world.write('mixed', '');
  expect((await Promise.all(runs.map(({ done }) => done))).map(({ code }) => code).sort()).toEqual([0, 10]);
});

test('a request behind one that does not fit waits for that too', async () => {
  await world.ok(lock('acquire', 'fair', 'a'));
  await world.ok(lock('acquire', 'other', 'c'));
  const large = world.start(lock('acquire', 'fair', 'large', '--units', '2'));
  await inLine('fair');
  const small = world.start(lock('acquire', 'fair', 'c'));
  await inLine('fair', 2);
  expect(await world.run(['wait', 'lock:name=other,claim=true', '--owner', 'a'])).toMatchObject(DEADLOCK);
  await world.ok(lock('release', 'fair', 'a'));
  expect((await large.done).code).toBe(0);
  await world.ok(lock('release', 'fair', 'large'));
  expect((await small.done).code).toBe(0);
});

test('what can still come right is left alone', async () => {
  for (const [name, owner] of ['wide p', 'wide worker', 'narrow q', 'own me', 'r r', 's s', 't t', 'u u'].map((pair) =>
    pair.split(' '),
  ))
    await world.ok(lock('acquire', name, owner));
  const waiters = [
    // The worker can free a unit.
    world.start(lock('acquire', 'narrow', 'p')),
    world.start(lock('acquire', 'wide', 'q')),
    // Another process of this owner can release it.
    await waiting(world, ['lock:name=own', '--owner', 'me']),
    // An event can end the first wait.
    await waiting(world, ['lock:name=s,claim=true', 'event:type=enough', '--owner', 'r']),
    world.start(lock('acquire', 'r', 's')),
    world.start(lock('acquire', 't', 'u')),
  ];
  // Nobody waits for a detached run.
  const { run_id } = await world.ok(['run', '--detach', '--lock', 'u', '--owner', 't', '--', 'true']);
  for (const name of ['narrow', 'wide', 'r', 't', 'u']) await inLine(name);
  await judged('probe');
  const selfish = await world.run(lock('run', 'own', 'me', '--timeout', '1', '--', 'true'));
  expect(selfish).toMatchObject({ code: 2, stderr: expect.stringContaining('has itself acquired own') });

  await world.ok(['emit', 'enough']);
  for (const [name, owner] of ['wide worker', 'own me', 'r r', 't t'].map((pair) => pair.split(' ')))
    await world.ok(lock('release', name, owner));
  await Promise.all([waiters[1].done, waiters[5].done]);
  for (const [name, owner] of [
    ['narrow', 'q'],
    ['u', 'u'],
  ])
    await world.ok(lock('release', name, owner));
  for (const { done } of waiters) expect((await done).code).toBe(0);
  expect((await world.ok(['wait', `test-run:id=${run_id}`])).matched[0].state).toBe('passed');
});

describe('among tasks', () => {
  function add(name: string, firstRun: string, flags: string[] = [], options?: object) {
    profiles[name] = world.agent(name, `${onFirstRun(`${firstRun} 2>>"$WORLD/${name}.said"; true`)}; ${DEVELOP}`);
    configure();
    return world.add(name, ['--developer', name, '--reviewer', 'ok', ...flags], options);
  }
  const awaitTaskIn = (file: string) => `${waitForFile(file)}; layby wait "task:id=$(cat "$WORLD/${file}")"`;

  test('an agent cannot wait for a task that waits for its own, through a chain of --after', async () => {
    const first = await add('first', awaitTaskIn('for-first'));
    const second = await add('second', 'true', ['--after', first]);
    const third = await add('third', 'true', ['--after', second]);
    const fourth = await add('fourth', `layby wait task:id=${third}`);
    await world.reaches(fourth, 'condition');
    world.write('for-first', fourth);
    await world.reaches(fourth, 'done');
    for (const id of [first, second, third, fourth]) expect(world.read('first.said')).toContain(`the task ${id} `);
  });

  test('of two that each hold a lock and have yielded on the other, one is told so', async () => {
    const crossing = (own: string, other: string) =>
      `layby lock acquire ${own}; ${waitForFile('cross')}; layby wait lock:name=${other},claim=true`;
    const ids = [await add('left', crossing('left', 'right')), await add('right', crossing('right', 'left'))];
    for (const name of ['left', 'right']) await held(name);
    world.write('cross', '');
    for (const id of ids) await world.reaches(id, 'done');
    expect(ids.filter((id) => world.read(`${id}.developer.prompt`).includes('in a deadlock'))).toHaveLength(1);
  });

  test('a check cannot wait for a task that waits for its own', async () => {
    const check = `${awaitTaskIn('for-check')}; echo $? >"$WORLD/check.code"`;
    const cwd = world.makeRepo('checked', { 'layby.yaml': { check } });
    const checked = await world.add('Checked', ['--developer', 'dev', '--reviewer', 'ok'], { cwd });
    const other = await add('waiter', `layby wait task:id=${checked}`);
    await world.reaches(other, 'condition');
    world.write('for-check', other);
    await world.reaches(other, 'done');
    expect(world.lines('check.code')).toEqual(['10']);
  });
});
