import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  endingOf,
  launchDetached,
  stdoutOf,
  terminateDetached,
  wasLaunched,
  watchDetached,
} from '../../../src/system/processes/detached';
import { identify } from '../../../src/system/processes/identity';
import { signalProcess } from '../../../src/system/processes/marks';
import { isRunning, until } from '../../support/world';

const root = mkdtempSync(join(tmpdir(), 'layby-detached-'));
afterAll(() => rmSync(root, { recursive: true }));
const shell = (script) => ({ argv: ['sh', '-c', script], cwd: root, env: { PATH: process.env.PATH }, input: 'in' });

test('a folder runs its process once, however often it is launched', async () => {
  const dir = join(root, 'once');
  await Promise.all([1, 2, 3].map(() => launchDetached(dir, shell('cat; exit 7'))));
  expect(await watchDetached(dir)).toEqual({ ended: 'exited', code: 7 });
  await launchDetached(dir, shell('echo again'));
  expect(readFileSync(stdoutOf(dir), 'utf8')).toBe('in');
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
  const leaver = `node -e 'const c=require("child_process").spawn("sleep",["300"],{detached:true,stdio:"ignore"});c.unref();console.log(c.pid)'`;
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
