import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../../src/system/ports';
import { exec } from '../../../src/system/processes/exec';
import { APPROVE, capFor, DEVELOP, onFirstRun } from '../../support/agents';
import { Fleet, type Host } from '../../support/fleet';
import { gatekeeper } from '../../support/gatekeeper';
import { ROOT, until } from '../../support/world';

const fleet = new Fleet();
let first: Host;
let waiting: string;

beforeAll(async () => {
  await fleet.start();
  first = fleet.host('first');
  const dev = first.agent('dev', `${onFirstRun(capFor(3600))}; ${DEVELOP}`);
  first.amend({ profiles: { dev, reviewer: first.agent('reviewer', APPROVE) } });
  waiting = await first.add('Waits on a cap', ['--developer', 'dev', '--reviewer', 'reviewer']);
  await first.reaches(waiting, 'usage_cap');
});
afterAll(() => fleet.close());

test('the first host makes the key, the namespace and its search attributes', async () => {
  expect(statSync(fleet.settings().key_file).mode & 0o777).toBe(0o600);
  expect(existsSync(join(first.home, 'temporal.db'))).toBe(false);
  const { workflow } = await fleet.client();
  await until(async () => (await workflow.count("LaybyWaiting = 'usage_cap' AND LaybyHost = 'first'")).count === 1);
});

test('another namespace is another tenant, where the same name is free and nothing is seen', async () => {
  const other = fleet.host('first', { temporal: fleet.settings('other-team') });
  expect((await other.ok(['task', 'list'])).tasks).toEqual([]);
  expect((await other.ok(['status'])).accounts).toEqual([]);
  await other.ok(['stop']);
});

test('a wrong or missing key exits 3 and touches no workflow, even under the same host name', async () => {
  await first.ok(['stop']);
  const task = (await fleet.client()).workflow.getHandle(`task/${waiting}`);
  await task.signal('nudge');
  const begun = async () =>
    (await task.fetchHistory()).events.filter((event) => event.workflowTaskStartedEventAttributes);
  const before = await begun();

  first.amend({ temporal: { ...fleet.settings(), key_file: 'other.key' } });
  expect(await first.run(['start'])).toMatchObject({ code: 3, receipt: { code: 'KEY_MISSING' } });
  expect(existsSync(join(first.home, 'other.key'))).toBe(false);
  first.write('home/other.key', `${'ab'.repeat(32)}\r\n`);
  expect(await first.run(['task', 'list'])).toMatchObject({ code: 3, receipt: { code: 'WRONG_KEY' } });
  expect(await begun()).toEqual(before);
});

test('the worker alone carries a task on, steered from another host', async () => {
  first.amend({ profiles: { dev: first.agent('dev', DEVELOP), reviewer: first.agent('reviewer', APPROVE) } });
  const worker = spawn(process.execPath, [join(ROOT, 'dist/worker.js')], { env: first.env, stdio: 'ignore' });
  const second = fleet.host('second');
  try {
    await second.sees('first', 'live');
    await second.ok(['task', 'resume', waiting]);
    await second.reaches(waiting, 'done');
  } finally {
    worker.kill();
  }
  expect(await once(worker, 'exit')).toEqual([0, null]);
  await second.ok(['stop']);
});

test('a cluster that is not there exits 5, and a malformed address 4', async () => {
  const lost = fleet.host('lost', { temporal: { address: `127.0.0.1:${await freePort()}` } });
  expect(await lost.run(['start'])).toMatchObject({ code: 5, receipt: { code: 'CLUSTER_UNREACHABLE' } });
  lost.amend({ temporal: { address: 'https://temporal.example.invalid' } });
  expect(await lost.run(['start'])).toMatchObject({
    code: 4,
    receipt: { error: expect.stringContaining('HOST:PORT') },
  });
});

test('a change of cluster applies from the next command, unless work would stay behind', async () => {
  const mover = fleet.host('mover', { temporal: fleet.settings('other-team') });
  await mover.ok(['lock', 'acquire', 'held']);
  mover.amend({ temporal: fleet.settings() });
  expect(await mover.run(['task', 'list'])).toMatchObject({ code: 10, receipt: { code: 'CLUSTER_CHANGED' } });
  await mover.ok(['lock', 'release', 'held']);
  expect((await mover.ok(['task', 'list'])).tasks).toMatchObject([{ id: waiting }]);
  await mover.ok(['stop']);
});

test('with an API key that allows no administration, layby names each command, and then works', async () => {
  const gate = await gatekeeper(fleet.address, 'the-right-key');
  const temporal = { ...fleet.settings('managed'), address: gate.address, tls: false, api_key_env: 'CLUSTER_KEY' };
  const host = fleet.host('managed', { temporal });
  const start = (key?: string) => host.run(['start'], { env: key ? { CLUSTER_KEY: key } : {} });
  try {
    expect(await start()).toMatchObject({ code: 3, receipt: { code: 'CREDENTIAL_MISSING' } });
    expect(await start('a-wrong-key')).toMatchObject({ code: 3, receipt: { code: 'CREDENTIAL_REFUSED' } });
    for (const what of ['namespace', 'search-attribute']) {
      const { code, receipt } = await start('the-right-key');
      expect([code, receipt.recovery]).toEqual([3, expect.stringContaining(`temporal operator ${what} create`)]);
      const typed = receipt.recovery.replace(gate.address, fleet.address).replace('365d', '30d').split(' ').slice(1);
      // A new namespace takes a moment to be known throughout the server.
      await until(
        async () => (await exec(process.env.LAYBY_TEST_TEMPORAL, typed, { env: { HOME: fleet.dir } })).code === 0,
      );
    }
    await until(async () => (await start('the-right-key')).code === 0);
    await host.ok(['lock', 'run', 'anything', '--', 'true']);
    expect(host.read('home/daemon.log')).toContain('only for the retention of "managed"');
    expect(host.read('home/daemon.log')).not.toContain('the-right-key');
  } finally {
    await host.run(['stop']);
    gate.close();
  }
});

test('on a cluster, a long step has slow heartbeats', async () => {
  const host = fleet.host('billed', { temporal: { ...fleet.settings(), heartbeat: undefined } });
  const { run_id: id } = await host.ok(['run', '--', 'true']);
  const { events } = await (await fleet.client()).workflow.getHandle(`run/${id}`).fetchHistory();
  const watch = events
    .map((event) => event.activityTaskScheduledEventAttributes)
    .find((activity) => activity?.activityType.name === 'watchRecorded');
  expect(Number(watch.heartbeatTimeout.seconds)).toBe(41);
});
