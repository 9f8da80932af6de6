// The daemon is a stand-in, since a real one takes 20 s to give up on Temporal, and a frozen one two minutes.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { dirname } from 'node:path';
import { createClient } from '../../dist/client/index.js';
import { socketPath } from '../../src/system/paths';
import { World } from '../support/world';

const world = new World();
const NO_TEMPORAL = { kind: 'unreachable', message: 'Temporal did not answer in 20 s.' };
let daemon: Server;

/** Answers each call with this failure, or hangs up on it. */
async function failWith(failure?: object) {
  const path = socketPath(world.home);
  mkdirSync(dirname(path), { recursive: true });
  daemon = createServer((socket) =>
    socket.once('data', () => socket.end(failure && `${JSON.stringify({ failure })}\n`)),
  );
  await once(daemon.listen(path), 'listening');
}

beforeAll(() => world.write('home/stopped', ''));
afterEach(() => daemon?.close());
afterAll(() => world.close());

test.each([
  ['Temporal does not answer', NO_TEMPORAL],
  ['the daemon goes away', undefined],
])('if %s, a change may still apply and a read may not', async (_what, failure) => {
  await failWith(failure);
  expect(await world.run(['task', 'cancel', 'abc'])).toMatchObject({
    code: 5,
    receipt: { may_still_apply: true, check: 'layby task show abc' },
  });
  expect((await world.spawn(['task', 'add', 'A']).done).stderr).toMatch(/may still apply.*layby task list/);
  await expect(createClient({ env: world.env }).emit({ type: 'a' }, { request: 'mine' })).rejects.toMatchObject({
    details: { fields: { may_still_apply: true, request: 'mine' } },
  });
  const read = await world.run(['task', 'show', 'abc']);
  expect(read.code).toBe(5);
  expect(read.stdout).not.toMatch(/may.still.apply/);
});

test('a request that was refused at once, or reached no daemon, will not apply', async () => {
  const absent = await createClient({ env: world.env, start: false })
    .emit({ type: 'a' })
    .catch((error) => error);
  expect([absent.message, absent.details.fields]).toEqual(['The daemon is not running.', undefined]);
  await failWith({ ...NO_TEMPORAL, code: 'HOST_SILENT' });
  const refused = await world.run(['task', 'cancel', 'abc']);
  expect(refused.code).toBe(5);
  expect(refused.stdout).not.toMatch(/may.still.apply/);
});
