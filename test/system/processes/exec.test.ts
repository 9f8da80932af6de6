import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { fetchBranch } from '../../../src/adapters/git/remote';
import { tryRemote } from '../../../src/domain/remote/fault';
import { HOUR } from '../../../src/domain/time';
import { readText } from '../../../src/system/files';
import { exec } from '../../../src/system/processes/exec';
import { isRunning, until } from '../../support/world';

const { PATH } = process.env;
const run = (script, args = [], env = {}, cwd = tmpdir()) =>
  exec('/bin/sh', ['-c', script, 'sh', ...args], { cwd, env: { PATH, ...env } });

test('arguments and variables stay text', async () => {
  const hard = fc.string({ unit: fc.constantFrom(...`'"\`$\\\n\t }{;*~#=-aé😀`), maxLength: 20 });
  const samples = fc.sample(hard, { seed: 1, numRuns: 200 });
  const env = Object.fromEntries(samples.map((value, index) => [`V${index}`, value]));
  const script = `printf '%s\\0' "$@" ${Object.keys(env)
    .map((name) => `"$(printenv ${name}; echo .)"`)
    .join(' ')}`;
  const expected = [...samples, ...samples.map((value) => `${value}\n.`), ''];
  expect((await run(script, samples, { ...env, UID: '7', 'a-b': 'c' })).stdout.split('\0')).toEqual(expected);
});

test("a script has no input, nothing of this process's environment, and its own exit code", async () => {
  const { code, stdout } = await run('cat; echo "[$HOME]"; exit 3', [], {});
  expect({ code, stdout }).toEqual({ code: 3, stdout: '[]\n' });
});

test('a program does not run outside its folder', async () => {
  expect(await run('echo ran', [], {}, '/no/such/folder')).toMatchObject({ code: 127, stdout: '' });
});

test('a program that prints for ever is ended once it has given what is wanted', async () => {
  expect(await exec('yes', [], { firstBytes: 6 })).toMatchObject({ code: 0, stdout: 'y\ny\ny\n' });
});

test("a program's children end with it", async () => {
  const dir = mkdtempSync(join(tmpdir(), 'layby-exec-'));
  const stopper = new AbortController();
  const running = exec('/bin/sh', ['-c', 'sleep 300 & echo $! >pid; wait'], { cwd: dir, signal: stopper.signal });
  const child = await until(() => Number(readText(join(dir, 'pid'))));
  stopper.abort();
  expect((await running).code).toBe(-1);
  await until(() => !isRunning(child));
  rmSync(dir, { recursive: true });
});

test('a fetch that hangs is ended, and counts as an outage', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'layby-shell-'));
  const hang = 'touch asked; sleep 300 #';
  await run('git init -q; git remote add origin .; git config remote.origin.uploadpack "$1"', [hang], {}, dir);
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
  try {
    const fetching = tryRemote(() => fetchBranch(dir, { PATH }, 'origin', 'main'));
    await until(() => existsSync(join(dir, 'asked')));
    jest.advanceTimersByTime(HOUR);
    expect(await fetching).toMatchObject({ fault: { kind: 'outage', message: expect.stringContaining('10m') } });
  } finally {
    jest.useRealTimers();
    rmSync(dir, { recursive: true });
  }
});
