// The library as a project that depends on the package sees it.
import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVE, DEVELOP } from '../../support/agents';
import { ROOT, World } from '../../support/world';

const world = new World();
const TSC = join(ROOT, 'node_modules/typescript/bin/tsc');
const node = (...args: string[]) =>
  new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(process.execPath, args, { cwd: world.repo, env: world.env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );

beforeAll(() => {
  world.configure({ profiles: { dev: world.agent('dev', DEVELOP), rev: world.agent('rev', APPROVE) } });
  world.write('repo/layby.yaml', 'task: { developer: dev, reviewer: rev }');
  mkdirSync(join(world.dir, 'node_modules'));
  symlinkSync(ROOT, join(world.dir, 'node_modules/layby'));
  copyFileSync(join(ROOT, 'examples/run-task.mjs'), join(world.dir, 'run-task.mjs'));
});
afterAll(() => world.close());

test('the example imports it, starts a task and awaits it', async () => {
  const { code, stdout } = await node('../run-task.mjs', 'Write a file');
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^Done, on layby\/\w+\.\n$/)]);
  expect(await node('../run-task.mjs')).toMatchObject({ code: 1, stderr: 'title: must not be empty.\n' });
});

test('it can be required, and a failure carries its kind, code and fields', async () => {
  const script = `const { createClient, EXIT } = require('layby');
    const as = (LAYBY_OWNER) => createClient({ env: { ...process.env, LAYBY_OWNER } });
    as('first').lockAcquire({ name: 'db' })
      .then(() => as('second').lockAcquire({ name: 'db', timeout: '1s' }))
      .catch(({ kind, details }) => console.log(EXIT[kind], details.code, details.fields.queue_position));`;
  expect(await node('-e', script)).toMatchObject({ code: 0, stdout: '2 PARK_DEADLINE 1\n' });
});

test('its declarations type each method, for import and require alike', async () => {
  const { files, types } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(files).toContain(types.split('/')[0]);
  expect(await node(TSC, '-p', join(ROOT, 'tsconfig.types.json'))).toMatchObject({ code: 0, stdout: '' });

  const source = `import { layby, type Task } from 'layby';
    export const task: Promise<Task> = layby.taskAdd({ title: 'A' }).then((added) => added.task);
    layby.lockList();
    // @ts-expect-error an id is needed
    layby.taskShow({});
    // @ts-expect-error a status is no number
    layby.taskShow({ id: 'a' }).then(({ task }): number => task.status);
    // @ts-expect-error it is internal
    layby.lockEnter;`;
  const sources = ['use.mts', 'use.cts'].map((name) => world.write(name, source));
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext'];
  expect(await node(TSC, ...flags, ...sources)).toMatchObject({ code: 0, stdout: '' });
});
