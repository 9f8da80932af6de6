import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { liveWrapperOf } from '../../../src/system/processes/detached';
import { waitForFile } from '../../support/agents';
import { lockOf } from '../../support/waits';
import { isRunning, until, World } from '../../support/world';

const world = new World();
afterAll(() => world.close());

const sh = (script: string) => ['--', 'sh', '-c', script];
const endOf = async (id: string) => (await world.ok(['wait', `test-run:id=${id}`])).matched[0];
const idOf = (run) => until(() => /the run (\w+)/.exec(run.output.stderr)?.[1]);
const sleeper = (name: string) => sh(`echo $$ >"$WORLD/${name}.pid"; ${waitForFile('never')}`);
const pidOf = (name: string) => until(() => Number(world.read(`${name}.pid`)));

test("a run has its caller's folder and environment, and gives its output and exit code", async () => {
  const script = 'echo "$COLOUR in ${PWD##*/}"; echo oops >&2; printf open; exit 3';
  const { code, stdout, receipt } = await world.run(['run', ...sh(script)], { env: { COLOUR: 'teal' } });
  expect(code).toBe(3);
  expect(stdout).toMatch(/^teal in repo\noops\nopen\n/);
  expect(receipt).toMatchObject({ state: 'failed', exit_code: 3, log_tail: 'teal in repo\noops\nopen' });
  expect((await world.ok(['run', 'list'])).runs).toMatchObject([{ run_id: receipt.run_id, exit_code: 3 }]);
  expect(readdirSync(join(world.home, 'runs', receipt.run_id))).not.toContain('launch.json');
  expect((await world.run(['run', '--', 'list'])).code).toBe(127);
});

test('the result outlives the caller, the daemon and the server, and the command starts once', async () => {
  const run = world.start(['run', ...sh(`echo start >>"$WORLD/starts"; ${waitForFile('go')}; echo done`)]);
  const id = await idOf(run);
  await until(() => world.read('starts'));
  run.child.kill('SIGKILL');
  await world.crash();
  world.write('go', '');
  expect(await endOf(id)).toMatchObject({ state: 'passed', exit_code: 0, log_tail: 'done' });
  expect(world.lines('starts')).toEqual(['start']);
});

test('a run ends for its caller even while the daemon is stopped', async () => {
  const run = world.start(['run', ...sh(`${waitForFile('after-stop')}; exit 4`)]);
  const id = await idOf(run);
  await until(() => liveWrapperOf(join(world.home, 'runs', id)));
  await world.ok(['stop']);
  world.write('after-stop', '');
  expect(await run.done).toMatchObject({ code: 4, receipt: { run_id: id, state: 'failed' } });
  expect(await endOf(id)).toMatchObject({ exit_code: 4 });
});

test('a cut receipt keeps the end of the log', async () => {
  const { log_tail, truncated } = await world.ok(['run', '--receipt-max-bytes', '1500', '--', 'seq', '5000']);
  expect([truncated, log_tail.slice(-9)]).toEqual([true, '4999\n5000']);
});

test('a runner that vanished is lost, and what it had started is ended', async () => {
  const run = world.start(['run', ...sleeper('lost')]);
  const [id, pid] = [await idOf(run), await pidOf('lost')];
  process.kill(liveWrapperOf(join(world.home, 'runs', id)).pid, 'SIGKILL');
  expect(await run.done).toMatchObject({ code: 7, receipt: { code: 'RUN_LOST', run_id: id } });
  expect(await endOf(id)).toMatchObject({ state: 'lost', exit_code: null });
  expect(isRunning(pid)).toBe(false);
});

test('Ctrl-C cancels the run', async () => {
  const run = world.start(['run', ...sleeper('stopped')]);
  const [id, pid] = [await idOf(run), await pidOf('stopped')];
  run.child.kill('SIGINT');
  expect(await run.done).toMatchObject({ code: 130, receipt: { run_id: id } });
  expect(await world.ok(['run', 'show', id])).toMatchObject({ state: 'cancelled', exit_code: null });
  expect(isRunning(pid)).toBe(false);
  expect((await world.run(['run', 'cancel', id])).code).toBe(10);
});

test('a detached run waits for its lock, holds it, and gives it back', async () => {
  await world.ok(['lock', 'acquire', 'e2e', '--owner', 'other']);
  const { run_id } = await world.ok(['run', '--detach', '--lock', 'e2e', ...sh('echo lane $LAYBY_LANE')]);
  await until(async () => (await lockOf(world, 'e2e')).queue.some(({ purpose }) => purpose === `run ${run_id}`));
  await world.ok(['lock', 'release', 'e2e', '--owner', 'other']);
  expect(await endOf(run_id)).toMatchObject({ state: 'passed', log_tail: expect.stringMatching(/lane 1$/) });
  expect((await lockOf(world, 'e2e')).holders).toEqual([]);
});

test("test records the repository's check, from its root", async () => {
  const repo = world.makeRepo('checked', { 'layby.yaml': { check: 'ls -d deep' }, 'deep/file': '' });
  expect(await world.ok(['test'], { cwd: join(repo, 'deep') })).toMatchObject({ kind: 'test', log_tail: 'deep' });
  expect(await world.run(['test'])).toMatchObject({ code: 4, receipt: { code: 'NO_CHECK' } });
});

test('a run that cannot be recorded does not launch', async () => {
  const env = { LAYBY_HOME: join(world.write('a-file', ''), 'home') };
  expect((await world.run(['run', ...sh('touch "$WORLD/launched"')], { env })).code).toBe(5);
  expect((await world.run(['run', '--stack', 'db', ...sh('touch "$WORLD/launched"')])).code).toBe(4);
  expect(existsSync(join(world.dir, 'launched'))).toBe(false);
});

test('the caller of a run that was terminated in Temporal is told', async () => {
  const caller = world.start(['run', ...sleeper('terminated')]);
  const [id] = await Promise.all([idOf(caller), pidOf('terminated')]);
  const { address, namespace } = (await world.ok(['start'])).temporal;
  const connection = await Connection.connect({ address });
  await new Client({ connection, namespace }).workflow.getHandle(`run/${id}`).terminate();
  await connection.close();
  expect(await caller.done).toMatchObject({ code: 10, receipt: { error: expect.stringContaining('terminated') } });
});
