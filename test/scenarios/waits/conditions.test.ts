import { lockOf, openWaits, SHORT, waiting } from '../../support/waits';
import { until, World } from '../../support/world';

const world = new World({ pools: { duo: { capacity: 2 }, gpu: { capacity: 1 } } });
afterAll(() => world.close());

const as = (owner: string) => ['--owner', owner];

describe('messages', () => {
  test('an event wakes the wait for its type and subject, with its data', async () => {
    await world.ok(['emit', 'deployed', '--subject', 'web']);
    const waiter = await waiting(world, ['event:type=deployed,subject=web']);
    await world.ok(['emit', 'deployed', '--subject', 'api']);
    await world.ok(['emit', 'deployed', '--subject', 'web', '--data', '{"version":7}']);
    const { code, receipt } = await waiter.done;
    expect(code).toBe(0);
    expect(receipt.matched).toMatchObject([
      { condition: 'event:type=deployed,subject=web', type: 'deployed', subject: 'web', data: { version: 7 } },
    ]);
    expect(await openWaits(world)).toEqual([]);
  });

  test('a cursor gives each message once and in order, across conditions', async () => {
    let { cursor } = await world.ok(['post', 'ops', 'one']);
    await world.ok(['emit', 'ping', '--data', '"two"']);
    await world.ok(['post', 'dev', 'three', 'words', 'here']);
    const seen = [];
    for (let turn = 0; turn < 3; turn++) {
      const { matched, next_cursor } = await world.ok(['wait', 'event:type=ping', 'chat:channel=*', '--since', cursor]);
      seen.push(...matched.map(({ text, data }) => text ?? data));
      cursor = next_cursor;
    }
    expect(seen).toEqual(['one', 'two', 'three words here']);
    expect((await world.run(['wait', 'chat:channel=*', '--since', cursor, '--timeout', '0'])).code).toBe(2);
  });

  test('a question from outside a task is in the inbox until it is answered, once', async () => {
    const { request_id } = await world.ok(['ask', 'Which region?']);
    expect((await world.ok(['inbox'])).inbox).toMatchObject([
      { type: 'question', reason: 'Which region?', request_id },
    ]);
    const waiter = await waiting(world, [`guidance:request=${request_id.slice(0, 5).toUpperCase()}`]);
    await world.ok(['answer', request_id, 'eu-west']);
    expect((await waiter.done).receipt.matched).toMatchObject([{ answer: 'eu-west' }]);
    expect((await world.ok(['inbox'])).inbox).toEqual([]);
    expect((await world.run(['answer', request_id, 'us-east'])).code).toBe(10);
    expect((await world.ok(['wait', `guidance:request=${request_id}`])).matched).toMatchObject([{ answer: 'eu-west' }]);
  });

  test('ask --wait prints the answer', async () => {
    const asker = world.spawn(['ask', '--wait', 'Go on?']);
    const [{ request_id }] = await until(async () => {
      const { inbox } = await world.ok(['inbox']);
      return inbox.length > 0 && inbox;
    });
    await world.ok(['answer', request_id, 'Yes.']);
    expect(await asker.done).toMatchObject({ code: 0, stdout: 'Yes.\n' });
  });
});

describe('ending', () => {
  test('--all remembers each match until the last', async () => {
    const waiter = await waiting(world, ['lock:name=passing', 'event:type=last', '--all']);
    await world.ok(['lock', 'acquire', 'passing']);
    await world.ok(['emit', 'last']);
    expect((await waiter.done).receipt.matched.map(({ kind }) => kind)).toEqual(['lock', 'event']);
  });

  test('a timer needs no reason, and wins over a timeout of the same length', async () => {
    const { matched } = await world.ok(['wait', 'timer:duration=1s', '--timeout', '1s']);
    expect(Date.parse(matched[0].at)).toBeGreaterThanOrEqual(Date.parse(matched[0].due));
  });

  test('the third timeout in a day carries a warning', async () => {
    const receipts = [];
    for (let turn = 0; turn < 3; turn++) {
      const { code, receipt } = await world.run(['wait', 'event:type=never', '--timeout', '0', ...SHORT]);
      expect(code).toBe(2);
      receipts.push(receipt);
      await until(async () => (await openWaits(world)).length === 0);
    }
    expect(receipts[0]).toMatchObject({ outcome: 'timeout', matched: [], short_timeout_reason: 'a test' });
    expect(receipts.map(({ warning }) => warning)).toEqual([undefined, undefined, expect.stringContaining('3 times')]);
  });

  test('cancel ends the waiter, and Ctrl-C ends the wait', async () => {
    const [first, second] = [await waiting(world, ['event:type=twin']), await waiting(world, ['event:type=twin'])];
    expect((await openWaits(world)).map(({ id }) => id)).toEqual([first.id, second.id]);
    await world.ok(['wait', 'cancel', first.id]);
    expect(await first.done).toMatchObject({ code: 10, receipt: { code: 'WAIT_CANCELLED' } });
    second.child.kill('SIGINT');
    expect(await second.done).toMatchObject({ code: 130, receipt: { outcome: 'interrupted' } });
    expect(await openWaits(world)).toEqual([]);
  });
});

describe('locks and capacity', () => {
  test('a claim takes its turn in the line, and is then an acquired lock', async () => {
    await world.ok(['lock', 'acquire', 'turns', ...as('a')]);
    await world.ok(['lock', 'acquire', 'turns', '--no-wait', ...as('b')]);
    const waiter = await waiting(world, ['lock:name=turns,claim=true', ...as('c')]);
    await world.ok(['lock', 'acquire', 'turns', '--no-wait', ...as('d')]);
    expect((await lockOf(world, 'turns')).queue.map(({ owner }) => owner)).toEqual(['b', 'c', 'd']);
    for (const owner of ['a', 'b']) await world.ok(['lock', 'release', 'turns', ...as(owner)]);
    expect((await waiter.done).receipt.matched).toMatchObject([{ claimed: true, lane: 1 }]);
    await world.ok(['wait', 'lock:name=turns,claim=true', ...as('c')]);
    expect((await lockOf(world, 'turns')).holders).toMatchObject([{ owner: 'c', expires: expect.any(String) }]);
    await world.ok(['lock', 'release', 'turns', ...as('c')]);
    expect((await lockOf(world, 'turns')).holders).toMatchObject([{ owner: 'd' }]);
  });

  test('claims that were not needed are given back before the waiter hears', async () => {
    const { matched } = await world.ok(['wait', 'lock:name=x,claim=true', 'lock:name=y,claim=true']);
    expect(matched).toMatchObject([{ name: 'x' }]);
    expect((await lockOf(world, 'y')).holders).toEqual([]);

    const both = ['lock:name=y,claim=true', 'lock:name=x,claim=true', '--all', ...as('late')];
    expect((await world.run(['wait', ...both, '--timeout', '1s', ...SHORT])).code).toBe(2);
    expect([(await lockOf(world, 'y')).holders, (await lockOf(world, 'x')).queue]).toEqual([[], []]);
  });

  test('a claim for one lane waits for that lane, and lets others pass', async () => {
    await world.ok(['lock', 'acquire', 'duo', ...as('a')]);
    expect((await world.ok(['wait', 'lock:name=duo,lane=2'])).matched).toMatchObject([{ lane: 2 }]);
    const waiter = await waiting(world, ['lock:name=duo,lane=1,claim=true', ...as('b')]);
    expect(await world.ok(['lock', 'acquire', 'duo', ...as('c')])).toMatchObject({ lane: 2 });
    await world.ok(['lock', 'release', 'duo', ...as('a')]);
    expect((await waiter.done).receipt.matched).toMatchObject([{ lane: 1 }]);
  });

  test('one free unit wakes one capacity waiter, and the next once that one has had it', async () => {
    await world.ok(['lock', 'acquire', 'gpu', ...as('a')]);
    const first = await waiting(world, ['capacity:pool=gpu,slots>=1', ...as('b')]);
    const second = await waiting(world, ['capacity:pool=gpu,min_slots=1', ...as('c')]);
    const third = await world.run(['wait', 'capacity:pool=gpu', '--timeout', '0', ...SHORT]);
    expect(third.receipt.pending).toMatchObject([{ position: 3, free: 0 }]);

    await world.ok(['lock', 'release', 'gpu', ...as('a')]);
    expect((await first.done).receipt.matched).toMatchObject([{ position: 1, free: 1 }]);
    await world.ok(['lock', 'acquire', 'gpu', ...as('b')]);
    expect(await openWaits(world)).toMatchObject([{ id: second.id, state: 'waiting' }]);
    await world.ok(['lock', 'release', 'gpu', ...as('b')]);
    expect((await second.done).code).toBe(0);
  });
});

test('a claim that its owner has since acquired outlasts its wait', async () => {
  const waiter = await waiting(world, ['lock:name=taken,claim=true', 'event:type=never', '--all']);
  const { ticket } = await world.ok(['lock', 'acquire', 'taken']);
  await world.ok(['wait', 'cancel', waiter.id]);
  expect((await lockOf(world, 'taken')).holders).toMatchObject([{ ticket, kind: 'acquire' }]);
});

test('a matched timer is shown in local time', async () => {
  const { stdout } = await world.spawn(['wait', 'timer:duration=0'], { env: { TZ: 'Asia/Kolkata' } }).done;
  expect(stdout).toContain('matched at');
  const [, due] = /due +(\d\d:\d\d)\n/.exec(stdout);
  expect(due).not.toBe(new Date().toISOString().slice(11, 16));
});

test('Ctrl-C on `layby call` gives up a place and a wait', async () => {
  await world.ok(['lock', 'acquire', 'called', ...as('other')]);
  const calls = { lock_acquire: { name: 'called' }, wait: { conditions: ['event:type=called'] } };
  for (const [tool, input] of Object.entries(calls)) {
    const { child, output, done } = world.start(['call', tool, '--json-args', JSON.stringify(input)]);
    await until(() => output.stderr.includes('Waiting for'));
    child.kill('SIGINT');
    expect((await done).code).toBe(130);
  }
  expect((await lockOf(world, 'called')).queue).toEqual([]);
  expect((await openWaits(world)).flatMap(({ conditions }) => conditions)).not.toContain('event:type=called');
});

test('a waiter for more than a shrunken pool has holds up nobody', async () => {
  const configure = (capacity) => world.configure({ pools: { shrinking: { capacity } } });
  configure(2);
  await world.ok(['lock', 'acquire', 'shrinking', ...as('other')]);
  await waiting(world, ['capacity:pool=shrinking,slots>=2', ...as('large')]);
  configure(1);
  await world.ok(['lock', 'release', 'shrinking', ...as('other')]);
  await world.ok(['wait', 'capacity:pool=shrinking,slots>=1', '--timeout', '0', ...SHORT]);
});
