import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { APPROVE, capFor, DEVELOP, waitForFile } from '../../support/agents';
import { isRunning, ROOT, until, World } from '../../support/world';

const world = new World();
beforeAll(() => {
  const slow = world.agent('slow', `${DEVELOP}; ${waitForFile('$LAYBY_TASK.go')}`);
  world.configure({ profiles: { slow, ok: world.agent('ok', APPROVE), capped: world.agent('capped', capFor(3600)) } });
});
afterAll(() => world.close());

async function runningTask() {
  const id = await world.add('Slow', ['--reviewer', 'ok']);
  await until(() => world.read(`${id}.runs`));
  return async () => {
    world.write(`${id}.go`, '');
    await world.reaches(id, 'done');
    expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'reviewer 1']);
  };
}

test('the daemon inherits no secret and no TEMPORAL_ADDRESS, and its files are private', async () => {
  const { daemon, temporal } = await world.ok(['start'], {
    env: { SECRET: 'hunter2', TEMPORAL_ADDRESS: '127.0.0.1:1' },
  });
  expect(temporal.address).not.toBe('127.0.0.1:1');
  if (process.platform === 'linux')
    expect(readFileSync(`/proc/${daemon.pid}/environ`, 'utf8')).not.toContain('hunter2');
  for (const file of ['payload.key', 'temporal.db', 'socket/daemon.sock'])
    expect(statSync(join(world.home, file)).mode & 0o077).toBe(0);
});

test('stop ends the daemon and its server, and no agent', async () => {
  const finish = await runningTask();
  const { daemon, temporal } = await world.ok(['status']);
  await world.ok(['stop']);
  expect([daemon.pid, temporal.pid].filter(isRunning)).toEqual([]);
  await finish();
});

test('a newer CLI replaces an older daemon without disturbing its agents, and an older CLI does not', async () => {
  const finish = await runningTask();
  const before = await world.ok(['status']);
  const newer = join(world.dir, 'newer');
  cpSync(join(ROOT, 'dist'), join(newer, 'dist'), { recursive: true });
  for (const name of ['node_modules', 'prompts', 'package.json']) symlinkSync(join(ROOT, name), join(newer, name));
  world.write('newer/dist/build.json', JSON.stringify({ id: 'newer', version: '99.0.0', at: 0 }));
  execFileSync(process.execPath, [join(newer, 'dist/layby.js'), 'task', 'list'], { env: world.env });
  await finish();
  const after = await world.ok(['start']);
  expect([after.daemon.build.id, after.temporal.pid, isRunning(before.daemon.pid)]).toEqual([
    'newer',
    before.temporal.pid,
    false,
  ]);
});

test('a client without the key can neither steer nor start anything, and wedges nothing', async () => {
  const id = await world.add('Capped', ['--developer', 'capped']);
  const { host } = await world.reaches(id, 'usage_cap');
  const { address, namespace } = (await world.ok(['status'])).temporal;
  const connection = await Connection.connect({ address });
  const { workflow, workflowService } = new Client({ connection, namespace });
  await workflow.getHandle(`task/${id}`).signal('cancel', { request: 'forged', by: 'nobody' });
  await expect(
    workflow.getHandle(`pool/${host}/agents`).executeUpdate('apply', { args: [{ commands: [] }] }),
  ).rejects.toThrow();
  const forged = await workflow.start('task', {
    workflowId: 'task/forged',
    taskQueue: `host/${host}`,
    args: [{ stage: 'develop' }],
  });
  await until(async () => (await forged.describe()).status.name === 'COMPLETED');
  const { config } = await workflowService.describeNamespace({ namespace });
  await connection.close();

  expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBeGreaterThanOrEqual(365 * 86_400);
  expect((await world.ok(['task', 'park', id])).task.status).toBe('needs_human');
});

test('a home of a newer format, or without its key, is refused and left as it is', async () => {
  await world.ok(['stop']);
  const identity = world.read('home/home.json');
  world.write('home/home.json', JSON.stringify({ format: 99, host: 'future' }));
  expect(await world.run(['task', 'list'])).toMatchObject({ code: 4, receipt: { code: 'HOME_TOO_NEW' } });
  world.write('home/home.json', identity);

  const key = join(world.home, 'payload.key');
  renameSync(key, `${key}.away`);
  expect(await world.run(['task', 'list'])).toMatchObject({
    code: 3,
    receipt: { error: expect.stringContaining('payload.key') },
  });
  renameSync(`${key}.away`, key);
  expect((await world.ok(['task', 'list'])).total).toBe(3);
});

test('serve runs in the foreground, in a home too deep for a socket, beside another home', async () => {
  const env = { LAYBY_HOME: join(world.dir, 'deep'.repeat(30)) };
  mkdirSync(env.LAYBY_HOME);
  const serving = world.spawn(['serve'], { env });
  await until(async () => (await world.ok(['status'], { env })).daemon?.pid === serving.child.pid);
  expect((await world.ok(['task', 'list'], { env })).total).toBe(0);
  expect((await world.run(['serve'], { env })).code).toBe(10);
  serving.child.kill('SIGINT');
  expect((await serving.done).code).toBe(0);
  expect((await world.ok(['status'])).running).toBe(true);
});
