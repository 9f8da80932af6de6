import { readdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { call } from '../../../src/client/call';
import { SealedCodec } from '../../../src/engine/temporal/codec';
import { payloadKey } from '../../../src/home/identity';
import { APPROVE, DEVELOP, waitForFile } from '../../support/agents';
import { until, World } from '../../support/world';

const world = new World();
world.configure({
  notify: { desktop: false, command: `cat >>'${world.dir}/notices'` },
  profiles: {
    dev: world.agent('dev', `${DEVELOP}; echo "$SECRET" >secret`),
    ok: world.agent('ok', APPROVE),
    held: world.agent('held', `${waitForFile('$LAYBY_TASK.go')}; ${DEVELOP}`),
  },
});
world.write('repo/layby.yaml', 'task: { developer: dev, reviewer: ok }\n');

let connection: Connection;
let client: Client;
let host: string;
beforeAll(async () => {
  const status = await world.query('status');
  connection = await Connection.connect({ address: status.temporal.address });
  const payloadCodecs = [new SealedCodec(payloadKey(join(world.home, 'payload.key')))];
  client = new Client({ connection, namespace: status.temporal.namespace, dataConverter: { payloadCodecs } });
  host = status.host;
});
afterAll(() => connection.close().then(() => world.close()));

// It fires only when a test says so.
const LEAP_DAY = '0 3 29 2 *';
const inTemporal = (name) => client.schedule.getHandle(`${host}/${name}`);
const shown = async (name) => (await world.query('schedule list')).schedules.find((each) => each.name === name);
const tasksOf = async (name) => (await world.query('task list')).tasks.filter(({ schedule }) => schedule === name);

test('a firing reads the repository as it is then, and three that were missed add one task', async () => {
  const log = world.write('old.log', 'kept');
  const args = ['schedule', 'add', 'deps', '--cron', LEAP_DAY, 'Update', '--attach', log, '--branch', 'deps'];
  await world.ok(args, { env: { SECRET: 'from the shell' } });
  renameSync(log, `${log}.gone`);
  world.git(world.repo, 'commit', '-q', '--allow-empty', '-m', 'Later');
  await world.crash(['daemon']);

  await inTemporal('deps').backfill({
    start: new Date('2015-01-01'),
    end: new Date('2025-01-01'),
    overlap: 'ALLOW_ALL',
  });
  await until(async () => (await inTemporal('deps').describe()).info.numActionsTaken === 3);
  const { task_id } = await until(async () => (await shown('deps')).last);
  const task = await world.reaches(task_id, 'done');
  await until(async () => (await inTemporal('deps').describe()).info.runningActions.length === 0);
  expect(await tasksOf('deps')).toHaveLength(1);
  expect((await shown('deps')).last.result).toBe('added');
  expect(task).toMatchObject({ branch: 'deps', base_commit: world.git(world.repo, 'rev-parse', 'main') });
  expect([world.git(world.repo, 'show', 'deps:secret'), world.read(task.attachments[0].path)]).toEqual([
    'from the shell',
    'kept',
  ]);

  const next = await world.query('schedule run', { name: 'DEPS' });
  expect((await world.reaches(next.task_id, 'done')).branch).toBe(`deps-${next.task_id}`);
});

test('a firing is skipped while the last task is open, whose agent cannot add a schedule or an intake', async () => {
  await world.query('schedule add', { name: 'slow', cron: LEAP_DAY, title: 'Slow', developer: 'held' });
  const { task_id } = await world.query('schedule run', { name: 'slow' });
  await inTemporal('slow').trigger();
  await until(async () => (await shown('slow')).last.result === 'skipped');
  expect(await world.query('schedule run', { name: 'slow' })).toMatchObject({ task_id, skipped: true });
  expect(await tasksOf('slow')).toHaveLength(1);

  const inside = { env: { ...world.env, LAYBY_TASK: task_id }, cwd: world.repo };
  for (const operation of ['schedule add', 'schedule run', 'intake add'] as const)
    await expect(call(operation, {} as never, inside)).rejects.toThrow(/for operators/);
  await world.query('task cancel', { id: task_id });
});

test('pause and remove reach Temporal, the next run is in local time, and the environment goes with it', async () => {
  const environments = () => readdirSync(join(world.home, 'env')).filter((name) => name.startsWith('schedule-'));
  const before = environments();
  const { schedule } = await world.ok(['schedule', 'add', 'tokyo', '--cron', '30 2 * * MON', 'x'], {
    env: { TZ: 'Asia/Tokyo' },
  });
  expect(new Date(schedule.next_run).toUTCString()).toMatch(/^Sun, .* 17:30:00/);
  expect(statSync(join(world.home, `env/schedule-${schedule.id}.json`)).mode & 0o777).toBe(0o600);
  await expect(world.query('schedule add', { name: 'Tokyo', cron: '@daily', title: 'x' })).rejects.toThrow(
    /exists already/,
  );

  expect((await world.query('schedule pause', { name: 'tokyo' })).schedule).toMatchObject({
    paused: true,
    next_run: null,
  });
  await inTemporal('tokyo').unpause();
  expect((await shown('tokyo')).paused).toBe(false);
  await world.query('schedule remove', { name: 'tokyo' });
  await expect(inTemporal('tokyo').describe()).rejects.toThrow(/not found|already completed/i);
  expect([await shown('tokyo'), environments()]).toEqual([undefined, before]);
  await world.query('schedule add', { name: 'tokyo', cron: LEAP_DAY, title: 'Again' });
  expect((await shown('tokyo')).title).toBe('Again');
});

test('a mistake is refused at once, and a person is told of a firing that fails', async () => {
  const { code, receipt } = await world.run(['schedule', 'add', 'bad', '--cron', '0 25 * * *', 'x']);
  expect([code, receipt.error]).toEqual([4, expect.stringContaining('its hour "25" is wrong')]);
  const input = { name: 'moved', cron: LEAP_DAY, title: 'x', developer: 'dev', reviewer: 'ok' };
  await expect(world.query('schedule add', { ...input, developer: 'nobody' })).rejects.toThrow(/nobody/);

  const cwd = world.makeRepo('moved');
  await call('schedule add', input, { env: world.env, cwd });
  renameSync(cwd, `${cwd}-away`);
  await inTemporal('moved').trigger();
  await until(() => world.read('notices').includes(`The repository is no longer at ${cwd}`));
  expect((await world.query('inbox')).failing).toMatchObject([{ title: 'The schedule moved could not add its task' }]);

  renameSync(`${cwd}-away`, cwd);
  await world.query('schedule run', { name: 'moved' });
  expect((await world.query('status')).failing).toEqual([]);
});
