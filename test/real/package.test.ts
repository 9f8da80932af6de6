import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { provideTemporal } from '../../dist/daemon/server/binary.js';
import { APPROVE, DEVELOP } from '../support/agents';
import { ROOT, World } from '../support/world';

const NOBODY = 65534;
const world = new World();
afterAll(() => world.close());

// npm keeps the caller's environment, which says where the registry is.
const npm = (cwd, ...args) => execFileSync('npm', args, { cwd, encoding: 'utf8', stdio: 'pipe' });

test('the packed package, installed globally, runs a task for an ordinary user', async () => {
  const [{ filename, files }] = JSON.parse(npm(ROOT, 'pack', '--json', '--pack-destination', world.dir));
  const paths = files.map(({ path }) => path);
  expect(paths).toEqual(
    expect.arrayContaining(['dist/workflow-bundle.js', 'types/client/index.d.ts', 'prompts/developer.md']),
  );
  expect(paths.filter((path) => /^(test|bench|chaos|src)\/|node_modules/.test(path))).toEqual([]);
  const prefix = join(world.dir, 'prefix');
  npm(world.dir, 'install', '--global', '--prefer-offline', '--prefix', prefix, join(world.dir, filename));

  world.configure({ profiles: { dev: world.agent('dev', DEVELOP), ok: world.agent('ok', APPROVE) } });
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) execFileSync('chown', ['-R', `${NOBODY}:${NOBODY}`, world.dir]);
  // The binary is found on PATH, as after `brew install temporal`, and the home takes its own copy.
  const { LAYBY_TEMPORAL_BIN: _, ...env } = world.env;
  const temporal = join(world.dir, 'bin/temporal');
  copyFileSync(await provideTemporal(), temporal);
  if (user.uid) execFileSync('chown', [String(NOBODY), temporal]);
  const layby = (...args) =>
    JSON.parse(
      execFileSync(join(prefix, 'bin/layby'), ['--json', ...args], { cwd: world.repo, env, encoding: 'utf8', ...user }),
    );
  try {
    expect(layby('task', 'add', 'Packaged', '--reviewer', 'ok', '--wait').task.status).toBe('done');
  } finally {
    layby('stop');
  }
}, 400_000);
