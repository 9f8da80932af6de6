import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { secretPaths } from '../../../src/adapters/agents/sandbox/secrets';
import { World } from '../../support/world';

const world = new World();
beforeAll(() => {
  process.env.LAYBY_HOME = world.home;
});
afterAll(() => {
  delete process.env.LAYBY_HOME;
  rmSync(world.dir, { recursive: true, force: true });
});

test("a task's copy of a profile's `env` stays hidden once config.yaml has none", () => {
  const copies = join(world.home, 'tasks/*/profiles.json');
  world.write('home/env/task-a.json', '{}');
  world.write('home/tasks/a/profiles.json', JSON.stringify({ dev: { env: {} } }));
  expect(secretPaths()).not.toContain(copies);
  world.write('home/tasks/a/profiles.json', JSON.stringify({ dev: { env: { KEY: 'secret' } } }));
  expect(secretPaths()).toContain(copies);
});
