import { spawn } from 'node:child_process';
import { waitForFile } from '../../support/agents';
import { withEnoughTime } from '../../support/deadlines';
import { isRunning, until, World } from '../../support/world';

const POOLS = { wide: { capacity: 2 }, growing: { capacity: 1 } };
const world = new World({ pools: POOLS, queue: { lock_max_age: '1h' } });
afterAll(() => world.close());

const look = async (name) =>
  (await world.query('lock list')).locks.find((lock) => lock.name === name) ?? { holders: [], queue: [] };
const line = async (name) => (await look(name)).queue.map(({ owner, held }) => `${owner}${held ? ' held' : ''}`);
const lineIs = (name, wanted) => until(async () => String(await line(name)) === String(wanted), `the line ${wanted}`);

/** Starts `lock run`, whose command notes its turn, and waits until it has a ticket. */
async function join(name, owner, flags = [], script = '') {
  const run = world.start([
    'lock',
    'run',
    name,
    '--owner',
    owner,
    ...flags,
    '--',
    'sh',
    '-c',
    `echo ${owner} >>"$WORLD/${name}.turns"; ${script}`,
  ]);
  await until(() => run.output.stderr.includes('in line') || world.lines(`${name}.turns`).includes(owner));
  return run;
}
const hold = (name, owner = 'holder') =>
  join(name, owner, [], `echo $$ >"$WORLD/${name}.pid"; ${waitForFile(`${name}.go`)}`);
const release = (name) => world.write(`${name}.go`, '');

test('turns go by priority, then arrival, and a waiter sees its position change', async () => {
  const runs = [
    await hold('order'),
    await join('order', 'low', ['--priority', 'low']),
    await join('order', 'a'),
    await join('order', 'b'),
  ];
  runs.push(await join('order', 'high', ['--priority', 'HIGH']));
  release('order');
  await Promise.all(runs.map(({ done }) => done));
  expect(world.lines('order.turns')).toEqual(['holder', 'high', 'a', 'b', 'low']);
  expect(runs[1].output.stderr).toMatch(/number 1 [\s\S]*number 4 [\s\S]*number 1 /);
});

test('a place is kept through a deadline, a killed waiter and a killed daemon', async () => {
  const holder = await hold('keep');
  const late = await (await join('keep', 'late', ['--timeout', '2'])).done;
  expect(late.code).toBe(2);
  expect(late.receipt).toMatchObject({
    outcome: 'timeout',
    code: 'PARK_DEADLINE',
    recovery: 'layby lock run keep --owner late -- COMMAND',
    queue_hold: { held: true, queue_position: 1 },
  });
  expect(late.receipt.unit_ledger.holders).toMatchObject([{ owner: 'holder' }]);
  expect(Date.parse(late.receipt.queue_hold.until) - Date.now()).toBeGreaterThan(71 * 3600_000);
  (await join('keep', 'killed')).child.kill('SIGKILL');
  const patient = await join('keep', 'patient');
  await lineIs('keep', ['late held', 'killed held', 'patient']);

  await world.crash();
  const again = [await join('keep', 'killed'), await join('keep', 'late')];
  await lineIs('keep', ['late', 'killed', 'patient']);
  release('keep');
  await Promise.all([holder, ...again].map(({ done }) => done));
  expect((await patient.done).receipt.incident.outages).toMatchObject([{ source: 'daemon' }]);
  expect(world.lines('keep.turns')).toEqual(['holder', 'late', 'killed', 'patient']);
});

test('those behind pass a held place; Ctrl-C, cancel and the end of the hold give one up', async () => {
  const holder = await hold('pass');
  await world.run(['lock', 'run', 'pass', '--owner', 'away', '--timeout', '0', '--', 'true']);
  await world.run([
    'lock',
    'run',
    'pass',
    '--owner',
    'brief',
    '--timeout',
    '0',
    '--hold-on-timeout',
    '1',
    '--',
    'true',
  ]);
  const quitter = await join('pass', 'quitter');
  quitter.child.kill('SIGINT');
  expect(await quitter.done).toMatchObject({ code: 130, receipt: { outcome: 'interrupted' } });
  const behind = await join('pass', 'behind');
  release('pass');
  await Promise.all([holder.done, behind.done]);
  await lineIs('pass', ['away held']);
  await world.ok(['lock', 'cancel', 'pass', '--owner', 'away']);
  expect([await line('pass'), world.lines('pass.turns')]).toEqual([[], ['holder', 'behind']]);
});

test('a lock follows its command, not the layby process around it', async () => {
  const holder = await hold('follow');
  const next = await join('follow', 'next');
  const pid = Number(await until(() => world.read('follow.pid')));
  holder.child.kill('SIGKILL');
  await world.crash(['daemon']);
  expect((await look('follow')).holders).toMatchObject([{ owner: 'holder', pid }]);
  release('follow');
  expect((await next.done).code).toBe(0);
  expect(isRunning(pid)).toBe(false);
});

test('a nested call of the same lock does not deadlock, and does not free it', async () => {
  const script =
    'layby lock run other -- layby lock run nest -- echo "inner $LAYBY_LANE"; layby lock list --json | grep -c \'"name":"nest"\'';
  expect((await world.run(['lock', 'run', 'nest', '--', 'sh', '-c', script])).stdout).toMatch(/^inner 1\n1\n/);
});

test('holders get lanes, and a raised capacity applies from the next command on', async () => {
  const lanes = ['a', 'b'].map((owner) =>
    join('wide', owner, [], `echo $LAYBY_LANE >>"$WORLD/lanes"; ${waitForFile('wide.go')}`),
  );
  await until(() => world.lines('lanes').length === 2);
  release('wide');
  expect(world.lines('lanes').sort()).toEqual(['1', '2']);
  await Promise.all(lanes.map(async (run) => (await run).done));

  await world.ok(['lock', 'acquire', 'growing', '--owner', 'first']);
  const second = await join('growing', 'second');
  world.configure({ pools: { ...POOLS, growing: { capacity: 2 } }, queue: { lock_max_age: '2' } });
  await look('growing');
  expect((await second.done).code).toBe(0);
});

test('acquire lasts for its age or its pid, and --no-wait keeps a place that is granted unattended', async () => {
  expect((await world.ok(['lock', 'acquire', 'aged', '--owner', 'a'])).expires).toBeDefined();
  const helper = spawn('sleep', ['300']);
  await world.ok(['lock', 'acquire', 'aged', '--owner', 'b', '--pid', String(helper.pid)]);
  world.configure({ pools: POOLS });
  expect(await world.ok(['lock', 'acquire', 'aged', '--owner', 'c', '--no-wait'])).toMatchObject({
    outcome: 'queued',
    queue_position: 1,
  });
  helper.kill();
  await until(async () => (await look('aged')).holders[0]?.owner === 'c');
  expect(await world.ok(['lock', 'acquire', 'aged', '--owner', 'c'])).toMatchObject({ outcome: 'ok', lane: 1 });
  await world.ok(['lock', 'release', 'aged', '--owner', 'c']);
  expect((await look('aged')).holders).toEqual([]);
});

test('clear refuses a live holder, and --force ends it first', async () => {
  const holder = await hold('clear');
  expect(await world.run(['lock', 'clear', 'clear'])).toMatchObject({
    code: 10,
    receipt: { recovery: 'layby lock clear clear --force' },
  });
  await world.ok(['lock', 'clear', 'clear', '--force']);
  expect((await holder.done).code).toBe(143);
  expect((await world.run(['lock', 'run', 'clear', '--', 'layby', 'lock', 'clear', 'clear', '--force'])).code).toBe(10);
});

test.each([
  [['lock', 'run', 'wide', '--units', '3', '--', 'true'], /3 units .* has 2/],
  [['lock', 'run', 'x', '--timeout', 'soon', '--', 'true'], /"soon" is not a duration/],
  [['lock', 'run', '../x', '--', 'true'], /a name is/],
  [['lock', 'run', 'x'], /missing required argument/],
  [['lock', 'acquire', 'x', '--pid', '99999999'], /no process/],
  [['lock', 'list', '--receipt-max-bytes', '5'], /from 512/],
])('%j is refused at once', async (args, message) => {
  const { code, receipt } = await world.run(args);
  expect([code, receipt.outcome]).toEqual([4, 'error']);
  expect(receipt.error).toMatch(message);
});

test('after stop a waiter starts nothing; its deadline then confirms no hold and cancels nothing', async () => {
  const { name, waiter } = await withEnoughTime(5, async (seconds) => {
    const name = `stopped-${seconds}`;
    await world.ok(['lock', 'acquire', name, '--owner', 'holder']);
    const earliestDeadline = Date.now() + seconds * 1000;
    const waiter = await join(name, 'waiter', ['--timeout', String(seconds)]);
    await world.ok(['stop']);
    return Date.now() < earliestDeadline && { name, waiter };
  });
  const { code, receipt } = await waiter.done;
  expect([code, receipt.code, receipt.queue_hold]).toEqual([2, 'PARK_HOLD_UNCONFIRMED', undefined]);
  expect((await world.ok(['status'])).running).toBe(false);
  await lineIs(name, ['waiter held']);
});

test('a bad option points to the help of the command that was typed', async () => {
  expect(await world.run(['lock', 'run', 'typo', '--timeout', '5x', '--', 'true'])).toMatchObject({
    code: 4,
    receipt: { recovery: 'layby lock run --help' },
  });
});

test('a holder is not told that it has more units than it holds', async () => {
  await world.ok(['lock', 'acquire', 'wide']);
  const again = await world.run(['lock', 'acquire', 'wide', '--units', '2']);
  expect(again).toMatchObject({ code: 10, receipt: { code: 'ALREADY_HELD' } });
  const late = await world.run([
    'lock',
    'acquire',
    'wide',
    '--units',
    '2',
    '--owner',
    'b',
    '--timeout',
    '0',
    '--hold-on-timeout',
    '0',
  ]);
  expect(late.receipt).toMatchObject({
    code: 'PARK_DEADLINE',
    recovery: 'layby lock acquire wide --units 2 --owner b',
  });
  await world.ok(['lock', 'release', 'wide']);
  const inner = ['layby', 'lock', 'run', 'wide', '--units', '2', '--', 'true'];
  expect((await world.run(['lock', 'run', 'wide', '--', ...inner])).code).toBe(10);
});
