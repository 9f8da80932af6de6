import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { outputOfShell } from '../../../src/activities/process/shell';
import { until } from '../../support/world';

const { PATH } = process.env;
const run = (script, args = [], env = {}, cwd = tmpdir()) =>
  outputOfShell({ script, args, cwd, env: { PATH, ...env } });

/** Runs in a shell that was started ahead, which is known by a pid older than the call. */
const inSpare = (script, args, env) =>
  until(async () => {
    await sleep(100);
    const { pid } = spawnSync('true');
    const result = await run(`echo $$ >&2; ${script}`, args, env);
    return Number(result.stderr) < pid && result;
  });

test('arguments and variables stay text, whichever shell gets them', async () => {
  const hard = fc.string({ unit: fc.constantFrom(...`'"\`$\\\n\t }{;*~#=-aé😀`), maxLength: 20 });
  const samples = fc.sample(hard, { seed: 1, numRuns: 200 });
  const env = Object.fromEntries(samples.map((value, index) => [`V${index}`, value]));
  const script = `printf '%s\\0' "$@" ${Object.keys(env)
    .map((name) => `"$(printenv ${name}; echo .)"`)
    .join(' ')}`;
  const expected = [...samples, ...samples.map((value) => `${value}\n.`), ''];
  expect((await inSpare(script, samples, env)).stdout.split('\0')).toEqual(expected);
  expect((await run(script, samples, { ...env, UID: '7', 'a-b': 'c' })).stdout.split('\0')).toEqual(expected);
});

test("a script has no input, nothing of this process's environment, and its own exit code", async () => {
  const { code, stdout } = await inSpare('cat; echo "[$HOME]"; exit 3', [], {});
  expect({ code, stdout }).toEqual({ code: 3, stdout: '[]\n' });
});

test('a script does not run outside its folder', async () => {
  const { code, stdout, stderr } = await run('echo ran', [], {}, '/no/such/folder');
  expect({ failed: code !== 0, stdout }).toEqual({ failed: true, stdout: '' });
  expect(stderr).toContain('/no/such/folder');
});
