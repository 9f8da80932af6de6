import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { APPROVE, DEVELOP, waitForFile } from '../../support/agents';
import { CLI, ROOT, until, World } from '../../support/world';

let world: World;
beforeEach(() => {
  world = new World();
});
afterEach(() => world.close());

/** Another installation: the command that runs it, and what an upgrade removes. */
const installations = {
  folder() {
    const folder = join(world.dir, 'other');
    cpSync(join(ROOT, 'dist'), join(folder, 'dist'), { recursive: true });
    for (const name of ['node_modules', 'prompts', 'package.json']) symlinkSync(join(ROOT, name), join(folder, name));
    return { node: process.execPath, cli: join(folder, 'dist/layby.js'), path: folder };
  },
  node() {
    // A Node that is linked to libraries beside it finds them by its own path.
    const node = world.write('other/bin/node', '', 0o755);
    symlinkSync(join(dirname(process.execPath), '../lib'), join(world.dir, 'other/lib'));
    copyFileSync(process.execPath, node);
    return { node, cli: CLI, path: node };
  },
};

test.each([
  ['folder', ['task', 'list']],
  ['node', ['status']],
])("once the daemon's %s has gone, %j replaces it, and a running agent can call layby", async (part, command) => {
  const dev = world.agent('dev', `${DEVELOP}; ${waitForFile('go')}; layby task list; echo $? >"$WORLD/exit"`);
  world.configure({ profiles: { dev, rev: world.agent('rev', APPROVE) } });
  // Agents then have only the command in the home.
  rmSync(join(world.dir, 'bin/layby'));
  const { node, cli, path } = installations[part]();
  execFileSync(node, [cli, 'start'], { env: world.env });
  const id = await world.add('Work', ['--developer', 'dev', '--reviewer', 'rev']);
  await until(() => world.read(`${id}.runs`));
  const before = await world.ok(['status']);
  expect(world.read('home/path/layby')).toContain(path);

  rmSync(path, { recursive: true });
  const { findings } = (await world.run(['doctor'])).receipt;
  expect(findings).toContainEqual(expect.objectContaining({ status: 'fail', detail: expect.stringContaining(path) }));
  await world.ok(command);
  expect(world.read('home/path/layby')).not.toContain(path);
  world.write('go', '');
  await world.reaches(id, 'done');
  const after = await world.ok(['status']);
  expect([after.daemon.pid === before.daemon.pid, after.temporal.pid]).toEqual([false, before.temporal.pid]);
  expect([world.lines('exit'), world.lines(`${id}.runs`)]).toEqual([['0'], ['developer 1', 'reviewer 1']]);
});
