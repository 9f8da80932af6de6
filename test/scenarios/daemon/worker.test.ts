// What the SDK's own worker gives: a watchdog over workflow code, and the UI's Call Stack tab.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { call } from '../../../src/client/call';
import { SealedCodec } from '../../../src/engine/temporal/codec';
import { payloadKey } from '../../../src/home/identity';
import { onLinux } from '../../real/support/linux';
import { APPROVE, capFor, DEVELOP, onFirstRun } from '../../support/agents';
import { until, World } from '../../support/world';

// The SDK's limit for one activation is 5 s.
const PAST_THE_WATCHDOG_MS = 5500;

const world = new World();
const how = { env: world.env, cwd: world.repo };
beforeAll(() =>
  world.configure({
    profiles: { dev: world.agent('dev', `${onFirstRun(capFor(3600))}\n${DEVELOP}`), ok: world.agent('ok', APPROVE) },
  }),
);
afterAll(() => world.close());

async function cappedTask() {
  const id = await world.add('Work', ['--reviewer', 'ok']);
  await world.reaches(id, 'usage_cap');
  return id;
}

/** Stops the daemon while workflow code runs. Node has a thread for the watchdog only during that time. */
async function sleepInsideWorkflowCode(pid: number) {
  const threads = () => readdirSync(`/proc/${pid}/task`);
  try {
    for (let known = threads(); ; await sleep(1)) {
      process.kill(pid, 'SIGSTOP');
      const now = threads();
      const caught = now.some((thread) => !known.includes(thread));
      known = now;
      if (caught) await sleep(PAST_THE_WATCHDOG_MS);
      process.kill(pid, 'SIGCONT');
      if (caught) return;
    }
  } catch (error) {
    // It may be aborting from the sleep before.
    if (!['ESRCH', 'ENOENT'].includes(error.code)) throw error;
  }
}

const daemonPid = async () => (await call('status', {}, { ...how, start: false }).catch(() => undefined))?.daemon.pid;

onLinux('a workflow task that the watchdog fails after a sleep is retried, and nothing is lost', async () => {
  const id = await cappedTask();
  // Node may abort when the watchdog stops it inside a promise hook.
  const barked = () =>
    /Script execution timed out|Potential deadlock|async hook stack/.test(world.read('home/daemon.log'));
  let swaps = 0;
  const swapping = (async () => {
    while (!barked() || swaps % 2 === 1) await call('task swap', { id, reviewer: swaps++ % 2 ? 'ok' : 'dev' }, how);
  })();
  while (!barked()) {
    await sleepInsideWorkflowCode(await until(daemonPid));
    // Several sleeps within one request would outlast its patience.
    const begun = swaps;
    await until(() => barked() || swaps > begun);
  }
  await swapping;

  // After a swap the task looks at its account again, and has nothing to resume until it is back in its wait.
  await until(async () => (await world.run(['task', 'resume', id])).code === 0);
  expect(await world.reaches(id, 'done')).toMatchObject({ round: 1, reviewer: 'ok' });
  expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'developer 1', 'reviewer 1']);
});

test('a daemon that aborts comes back with no command to start it', async () => {
  const { daemon } = await world.ok(['start']);
  process.kill(daemon.pid, 'SIGABRT');
  await until(async () => ((await daemonPid()) ?? daemon.pid) !== daemon.pid);
  expect(world.read('home/daemon.log')).toContain('the daemon has crashed');
});

test('the Call Stack tab shows where a task waits', async () => {
  const id = await cappedTask();
  const { address, namespace } = (await world.ok(['status'])).temporal;
  const connection = await Connection.connect({ address });
  const payloadCodecs = [new SealedCodec(payloadKey(join(world.home, 'payload.key')))];
  const stack = await new Client({ connection, namespace, dataConverter: { payloadCodecs } }).workflow
    .getHandle(`task/${id}`)
    .query('__stack_trace')
    .finally(() => connection.close());
  expect(stack).toMatch(/workflows\/task\/admission\.ts/);
});
