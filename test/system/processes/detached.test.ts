import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  endingOf,
  launchDetached,
  liveWrapperOf,
  stdoutOf,
  terminateDetached,
  wasLaunched,
  watchDetached,
} from '../../../src/system/processes/detached';
import { INDEPENDENT_ENV, listProcesses } from '../../../src/system/processes/family';
import { membersOf } from '../../../src/system/processes/groups';
import { identify } from '../../../src/system/processes/identity';
import { endMarkedProcesses, markEnv, signalProcess } from '../../../src/system/processes/marks';
import { HAS_PROC } from '../../../src/system/processes/ps';
import { isRunning, until } from '../../support/world';

const root = mkdtempSync(join(tmpdir(), 'layby-détaché-'));
afterAll(() => rmSync(root, { recursive: true }));
const shell = (script) => ({ argv: ['sh', '-c', script], cwd: root, env: { PATH: process.env.PATH }, input: 'in' });

test('a folder runs its process once, however often it is launched', async () => {
  const dir = join(root, 'once');
  await Promise.all([1, 2, 3].map(() => launchDetached(dir, shell('cat; exit 7'))));
  expect(await watchDetached(dir)).toEqual({ ended: 'exited', code: 7 });
  await launchDetached(dir, shell('echo again'));
  expect(readFileSync(stdoutOf(dir), 'utf8')).toBe('in');
});

test("a script's log survives `>/dev/stderr`, and its end does not wait for what it leaves running", async () => {
  const dir = join(root, 'reopened');
  await launchDetached(dir, { ...shell('sleep 600 & echo one; echo two >/dev/stderr; exit 3'), mergeOutput: true });
  expect(await watchDetached(dir)).toEqual({ ended: 'exited', code: 3 });
  expect(await terminateDetached(dir)).toBe(true);
  expect(readFileSync(join(dir, 'stdout'), 'utf8')).toBe('one\ntwo\n');
});

test('a launch in a folder that is gone fails, and can be repeated', async () => {
  const dir = join(root, 'homeless');
  await expect(launchDetached(dir, { ...shell('exit 7'), cwd: join(root, 'gone') })).rejects.toThrow(
    /could not be started.*gone/,
  );
  await until(() => !wasLaunched(dir));
  await launchDetached(dir, shell('exit 7'));
  expect(await watchDetached(dir)).toEqual({ ended: 'exited', code: 7 });
});

test('the limit ends the whole tree: children that left the group, cleared their environment or ignore SIGTERM', async () => {
  const dir = join(root, 'tree');
  const leaver = `node -e 'const c=require("child_process").spawn("node",["-e","setTimeout(()=>{},300000)"],{detached:true,stdio:"ignore"});c.unref();console.log(c.pid)'`;
  await launchDetached(dir, shell(`${leaver}; env -i /bin/sleep 300 & echo $!; trap '' TERM; echo $$; sleep 300`));
  const pids = await until(() =>
    /^(\d+)\n(\d+)\n(\d+)\n/
      .exec(readFileSync(stdoutOf(dir), { encoding: 'utf8', flag: 'a+' }))
      ?.slice(1)
      .map(Number),
  );
  expect(await watchDetached(dir, { limitMs: 1 })).toEqual({ ended: 'timed_out' });
  expect(pids.filter(isRunning)).toEqual([]);
});

const printedPids = (dir, count) =>
  until(() => {
    const pids = readFileSync(stdoutOf(dir), { encoding: 'utf8', flag: 'a+' }).match(/^\d+\n/gm) ?? [];
    return pids.length === count && pids.map(Number);
  });
/** Starts `sleep` with no environment in a session of its own, prints its pid, and then does `next`. */
const stray = (next = '') =>
  `node -e 'const c=require("child_process").spawn("/bin/sleep",["300"],{detached:true,stdio:"ignore",env:{}});c.unref();console.log(c.pid);${next}'`;

test('orphans that show no mark go after the process has ended', async () => {
  const dir = join(root, 'orphans');
  const loop = `env -i /bin/sh -c 'while :; do /bin/sleep 1; done' & echo $!`;
  await launchDetached(dir, shell(`${loop}; sleep 300 & echo $!; ${HAS_PROC ? stray() : 'echo $$'}`));
  await watchDetached(dir);
  const pids = await printedPids(dir, 3);
  expect(isRunning(pids[0])).toBe(true);
  expect(await terminateDetached(dir)).toBe(true);
  expect(pids.filter(isRunning)).toEqual([]);
});

test('a child in a session of its own goes after its parent has, if the watch saw it', async () => {
  const dir = join(root, 'seen');
  await launchDetached(dir, shell(stray('setInterval(()=>require("fs").existsSync("seen/go")&&process.exit(),20)')));
  const [pid] = await printedPids(dir, 1);
  expect(liveWrapperOf(dir)).toBeDefined();
  const groups = join(dir, 'groups');
  const wasSeen = () =>
    HAS_PROC || (existsSync(groups) && new RegExp(`^${pid} `, 'm').test(readFileSync(groups, 'utf8')));
  await watchDetached(dir, { onTick: () => void (wasSeen() && writeFileSync(join(dir, 'go'), '')) });
  await terminateDetached(dir);
  expect(isRunning(pid)).toBe(false);
});

test("a marked process's descendants go with it, but not a daemon that it started", async () => {
  const dir = join(root, 'marked');
  const daemon = `require("child_process").spawn(process.execPath,["-e","console.log(process.pid);setTimeout(()=>{},300000)"],{detached:true,stdio:"inherit",env:${JSON.stringify(INDEPENDENT_ENV)}})`;
  const options = shell(stray(daemon));
  await launchDetached(dir, { ...options, env: { ...options.env, ...markEnv('outer') } });
  const [child, independent] = await printedPids(dir, 2);
  expect(await endMarkedProcesses('outer')).toBe(true);
  expect([child, independent].filter(isRunning)).toEqual([independent]);
  process.kill(independent, 'SIGKILL');
});

test("a group that has taken an old wrapper's number is left alone", async () => {
  const leader = spawn('/bin/sh', ['-c', 'sleep 300 >/dev/null & echo $!'], { detached: true });
  const [[printed]] = await Promise.all([once(leader.stdout, 'data'), once(leader, 'exit')]);
  const all = listProcesses();
  const { startedAt } = all.find(({ pid }) => pid === Number(printed));
  const seenAt = (at) => membersOf([{ leader: leader.pid, at }], startedAt - 120_000, all).map(({ pid }) => pid);
  process.kill(Number(printed));
  expect([seenAt(startedAt - 60_000), seenAt(startedAt)]).toEqual([[], [Number(printed)]]);
});

test('a recycled pid is neither believed nor signalled', async () => {
  const stranger = spawn('sleep', ['300']);
  const dir = mkdtempSync(join(root, 'recycled-'));
  writeFileSync(join(dir, 'pid'), `${stranger.pid}\n`);
  expect(endingOf(dir)).toEqual({ ended: 'lost' });
  await terminateDetached(dir);
  signalProcess({ ...identify(stranger.pid), start: 'earlier' }, 'SIGKILL');
  stranger.kill('SIGUSR1');
  expect(await new Promise((resolve) => stranger.on('exit', (_code, signal) => resolve(signal)))).toBe('SIGUSR1');
});
