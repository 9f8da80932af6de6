// Faults at the narrow moments that the chaos run hits only by luck.
import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import { APPROVE, DEVELOP, onFirstRun, TRACE, waitForFile } from '../../support/agents';
import { bare } from '../../support/stacks';
import { lockOf } from '../../support/waits';
import { isRunning, ROOT, until, World } from '../../support/world';

const world = new World();
beforeAll(() =>
  world.configure({
    pools: { agents: { capacity: 1 } },
    profiles: {
      dev: world.agent('dev', DEVELOP),
      rev: world.agent('rev', APPROVE),
      blocker: world.agent('blocker', `${DEVELOP}; ${waitForFile('$LAYBY_TASK.go')}`),
      committer: world.agent(
        'committer',
        `${onFirstRun('touch "$(git rev-parse --git-path index.lock)"; kill -9 $$')}; ${DEVELOP}; git add -A`,
      ),
      away: world.agent('away', `${TRACE}; echo '{"stop":"outage"}' >"$LAYBY_RESULT"`),
    },
    limits: { backoff_first: '1h', backoff_longest: '1h' },
  }),
);
afterAll(() => world.close());

test.each([
  ['run', ['--', 'true']],
  ['acquire', []],
])('`lock %s` that is killed as its turn comes keeps its place', async (verb, rest) => {
  const name = `turn-${verb}`;
  const mine = ['lock', verb, name, '--owner', 'victim', ...rest];
  await world.ok(['lock', 'acquire', name, '--owner', 'holder']);
  const victim = world.start(mine);
  await until(() => victim.output.stderr.includes('Waiting for'));
  // Frozen, it does not come back to the next daemon, which grants it the lock all the same.
  victim.child.kill('SIGSTOP');
  await world.crash(['daemon']);
  await world.ok(['lock', 'release', name, '--owner', 'holder']);
  expect((await lockOf(world, name)).holders).toMatchObject([{ owner: 'victim' }]);
  victim.child.kill('SIGKILL');

  await until(async () => (await lockOf(world, name)).holders.length === 0);
  expect((await lockOf(world, name)).queue).toMatchObject([{ owner: 'victim', held: true }]);
  await world.ok(mine);
  expect((await lockOf(world, name)).queue).toEqual([]);
});

test('an owner that asks again before its dead waiter was missed stands where it stood', async () => {
  const ask = (owner) => world.start(['lock', 'run', 'again', '--owner', owner, '--', 'true']);
  const inLine = async (waiter) => {
    await until(() => waiter.output.stderr.includes('Waiting for'));
    return waiter;
  };
  await world.ok(['lock', 'acquire', 'again', '--owner', 'holder']);
  const first = await inLine(ask('first'));
  const second = await inLine(ask('second'));
  first.child.kill('SIGSTOP');
  await world.crash(['daemon']);
  await world.ok(['start']);
  first.child.kill('SIGKILL');
  await first.done;
  const again = await inLine(ask('first'));
  expect((await lockOf(world, 'again')).queue).toMatchObject([{ owner: 'first', held: false }, { owner: 'second' }]);
  await world.ok(['lock', 'release', 'again', '--owner', 'holder']);
  await Promise.all([again.done, second.done]);
});

test('an owner that asks again while the server is away takes up the place that was on its way', async () => {
  const { temporal } = await world.ok(['start']);
  const args = ['lock', 'run', 'slow', '--owner', 'same', '--', 'true'];
  await world.ok(args);
  process.kill(temporal.pid, 'SIGSTOP');
  const first = world.start(args);
  // Nothing shows that a call has reached the daemon; these commands give it the time to.
  const aWhile = async () => {
    for (let n = 0; n < 5; n++) await world.ok(['lock', 'list']);
  };
  await aWhile();
  first.child.kill('SIGKILL');
  await first.done;
  const again = world.start(args);
  await aWhile();
  process.kill(temporal.pid, 'SIGCONT');
  expect((await again.done).code).toBe(0);
  expect(await lockOf(world, 'slow')).toMatchObject({ holders: [], queue: [] });
});

test('a daemon whose worker gives up is replaced, with nobody at the keyboard', async () => {
  await world.ok(['stop']);
  // The SDK shuts its worker down in just this way when it meets something that it did not expect.
  const hook = world.write(
    'hook.js',
    `const { Worker } = require(${JSON.stringify(require.resolve('@temporalio/worker'))});
    const { run } = Worker.prototype;
    Worker.prototype.run = function () { process.on('SIGUSR2', () => this.shutdown()); return run.call(this); };`,
  );
  const failing = spawn(process.execPath, ['-r', hook, join(ROOT, 'dist/daemon.js')], {
    env: world.env,
    stdio: 'ignore',
  });
  const pid = async () => (await world.run(['status'])).receipt?.daemon?.pid;
  await until(async () => (await pid()) === failing.pid);
  failing.kill('SIGUSR2');
  await until(async () => ![undefined, failing.pid].includes(await pid()));
  await world.ok(['lock', 'run', 'afterwards', '--', 'true']);
});

test('a worktree that is deleted while its task waits for a slot is made again', async () => {
  const id = await world.add('Work', ['--developer', 'blocker', '--reviewer', 'rev']);
  await world.reaches(id, 'developing');
  await world.ok(['task', 'park', id, '--now']);
  const blocker = await world.add('Block', ['--developer', 'blocker', '--reviewer', 'rev']);
  await world.reaches(blocker, 'developing');
  await world.ok(['task', 'resume', id]);
  rmSync((await world.reaches(id, 'agent_slot')).worktree, { recursive: true });
  for (const each of [id, blocker]) world.write(`${each}.go`, '');
  expect((await world.reaches(id, ({ status, action }) => status === 'done' || action)).status).toBe('done');
});

test('an agent that was killed inside git can use git in its next run', async () => {
  const id = await world.add('Work', ['--developer', 'committer', '--reviewer', 'rev']);
  expect((await world.reaches(id, ({ status, action }) => status === 'done' || action)).status).toBe('done');
});

test('a review whose stack lost its worktree goes on', async () => {
  const cwd = world.makeRepo('stacked', { 'layby.yaml': { stacks: { db: bare() }, task: { stack: 'db' } } });
  const id = await world.add('Work', ['--developer', 'dev', '--reviewer', 'away'], { cwd });
  rmSync((await world.reaches(id, 'outage')).worktree, { recursive: true });
  await until(async () => (await world.query('stack list')).leases.every(({ state }) => state === 'reaped'));
  await world.ok(['task', 'swap', id, '--reviewer', 'rev']);
  expect((await world.reaches(id, ({ status, action }) => status === 'done' || action)).status).toBe('done');
});

test('a crash as the check starts commits nothing that the check makes', async () => {
  const { daemon, temporal } = await world.ok(['start']);
  const check = `mkdir "$WORLD/crashed" && kill -9 ${temporal.pid} ${daemon.pid}; touch report.txt`;
  const cwd = world.makeRepo('checked', { 'layby.yaml': { check } });
  const id = await world.add('Work', ['--developer', 'blocker', '--reviewer', 'rev'], { cwd });
  await world.reaches(id, (task) => task.running);
  world.write(`${id}.go`, '');
  await until(() => !isRunning(daemon.pid));
  const { branch } = await world.reaches(id, 'done');
  expect(world.git(cwd, 'diff', '--name-only', 'main', branch)).toBe(`work-${id}.txt`);
});

test('the daemon starts after several crashes in a row have each cut a workflow task short', async () => {
  const { ticket } = await world.ok(['lock', 'acquire', 'often', '--owner', 'keeper']);
  const { daemon, temporal, host } = await world.ok(['start']);
  process.kill(daemon.pid, 'SIGKILL');
  await until(() => !isRunning(daemon.pid));

  const connection = await Connection.connect({ address: temporal.address });
  const { workflowService: server } = connection;
  const { namespace } = temporal;
  await server.signalWorkflowExecution({
    namespace,
    workflowExecution: { workflowId: `pool/${host}/often` },
    signalName: 'look',
  });
  const poll = () => server.pollWorkflowTaskQueue({ namespace, taskQueue: { name: `host/${host}` } });
  const take = () => connection.withDeadline(Date.now() + 70_000, poll);
  // A worker that takes the task and is never heard of again.
  await until(async () => (await take()).attempt >= 3);
  await connection.close();

  expect((await world.ok(['lock', 'acquire', 'often', '--owner', 'keeper'])).ticket).toBe(ticket);
});
