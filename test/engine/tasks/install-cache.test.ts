import { existsSync, linkSync, readdirSync, readlinkSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { readRepoConfig } from '../../../src/config/repo-config';
import { inCache, prepareSpare, restoreInstall, spareOf, storeInstall } from '../../../src/engine/tasks/install/cache';
import { tidyInstalls } from '../../../src/engine/tasks/install/evict';
import { installKey } from '../../../src/engine/tasks/install/key';
import { findInstalled } from '../../../src/engine/tasks/install/paths';
import { World } from '../../support/world';

const world = new World();
const gitDir = join(world.repo, '.git');
const { signal } = new AbortController();
const ownHome = process.env.LAYBY_HOME;
beforeAll(() => {
  process.env.LAYBY_HOME = world.home;
});
beforeEach(() => rmSync(inCache(), { recursive: true, force: true }));
afterAll(() => {
  if (ownHome === undefined) delete process.env.LAYBY_HOME;
  else process.env.LAYBY_HOME = ownHome;
  rmSync(world.dir, { recursive: true });
});

let checkouts = 0;
function checkout() {
  const path = join(world.home, 'worktrees', `task${++checkouts}`);
  world.write(join(path, 'packages/a/index.js'), `of ${checkouts}`);
  return path;
}

async function store(key: string) {
  const first = checkout();
  world.write(join(first, 'node_modules/.bin/tool'), `NODE_PATH="${first}/node_modules" café`, 0o555);
  world.write(join(first, 'node_modules/addon.node'), `\0${first}`);
  world.write(join(first, 'packages/a/node_modules/b.js'), 'b');
  linkSync(join(first, 'packages/a/node_modules/b.js'), join(first, 'node_modules/b.js'));
  symlinkSync('../packages/a', join(first, 'node_modules/relative'));
  symlinkSync(join(first, 'packages/a'), join(first, 'node_modules/absolute'));
  await storeInstall({ key, gitDir, paths: ['node_modules', 'packages/a/node_modules'] }, first);
  return first;
}

test.each([false, true])('a copy leads nowhere but into its own checkout (spare: %s)', async (spare) => {
  const first = await store('k');
  if (spare) await prepareSpare('k', signal, 0);
  const spareInode = spare && statSync(join(spareOf('k'), 'node_modules')).ino;
  const second = checkout();
  expect(await restoreInstall('k', second)).toBe(true);
  const at = (path: string) => join(second, 'node_modules', path);
  expect(statSync(at('')).ino === spareInode).toBe(spare);
  expect(world.read(at('.bin/tool'))).toBe(`NODE_PATH="${second}/node_modules" café`);
  expect(statSync(at('.bin/tool')).mode & 0o777).toBe(0o555);
  expect(world.read(at('addon.node'))).toBe(`\0${first}`);
  expect(readlinkSync(at('absolute'))).toBe(join(second, 'packages/a'));
  expect(world.read(at('relative/index.js'))).toBe(`of ${checkouts}`);
  expect(statSync(at('b.js')).nlink).toBe(1);
  expect(world.read(join(second, 'packages/a/node_modules/b.js'))).toBe('b');
  expect(readdirSync(inCache())).toEqual(['k']);
});

test('nothing is put behind a link that leaves the checkout', async () => {
  await store('k');
  const second = checkout();
  rmSync(join(second, 'packages'), { recursive: true });
  symlinkSync(world.env.HOME, join(second, 'packages'));
  await expect(restoreInstall('k', second)).rejects.toThrow('leads out of the checkout');
  expect(readdirSync(world.env.HOME)).toEqual([]);
});

test.each(['manifest.json', 'files/node_modules'])('an install that lost its %s is made again', async (path) => {
  await store('k');
  rmSync(inCache('k', path), { recursive: true });
  expect(await restoreInstall('k', checkout())).toBe(false);
  await store('k');
  expect(await restoreInstall('k', checkout())).toBe(true);
});

test("tidying keeps a repository's three latest installs, and nothing that a crash left", async () => {
  for (const [index, key] of ['a', 'b', 'c', 'd'].entries()) {
    await store(key);
    const usedAt = new Date(Date.now() - (9 - index) * 1000);
    utimesSync(inCache(key, 'files'), usedAt, usedAt);
  }
  await prepareSpare('d', signal, 0);
  await restoreInstall('a', checkout());
  world.write(inCache('tmp-half/files/x'), '');
  await tidyInstalls({} as never);
  expect(readdirSync(inCache())).toEqual(['a', 'c', 'd']);
  expect(existsSync(spareOf('d'))).toBe(false);
});

test('`paths` finds the outermost matches, and spares tracked files', async () => {
  const repo = world.makeRepo('mono', { 'fixtures/node_modules/kept.js': '', 'vendor/.keep': '', 'apps/web/a.js': '' });
  for (const path of ['node_modules/a/node_modules/b', 'apps/web/node_modules/c', 'vendor/lib/d', 'notes'])
    world.write(join(repo, path), '');
  symlinkSync(join(repo, 'apps'), join(repo, 'link'));
  const found = await findInstalled(repo, world.env, ['**/node_modules', 'vendor']);
  expect(found.sort()).toEqual(['apps/web/node_modules', 'node_modules', 'vendor/lib']);
});

test('the key follows the key files, the command and Node, and nothing else', async () => {
  const repo = world.makeRepo('keyed', { '.gitignore': 'dist\n.npmrc\n', 'a/package.json': '1', 'patches/p': '' });
  const install = { run: 'npm ci', key: ['**/package.json', 'patches', '.npmrc'], paths: ['node_modules'] };
  const key = (more = {}) => installKey({ repo, git_dir: gitDir }, repo, world.env, { ...install, ...more });
  const keys = [await key(), await key({ run: 'npm install' })];
  for (const path of ['README.md', 'dist/package.json']) world.write(join(repo, path), 'changed');
  expect(await key()).toBe(keys[0]);
  for (const path of ['a/package.json', 'b/package.json', 'patches/p', '.npmrc']) {
    world.write(join(repo, path), 'changed');
    keys.push(await key());
  }
  world.script('node', 'echo v99.0.0');
  keys.push(await key());
  expect(new Set(keys).size).toBe(keys.length);
});

test.each([
  ['{ run: x, key: [], paths: [a] }', 'list the files'],
  ['{ run: x, key: [a] }', 'install.paths: '],
  ['{ run: x, key: [a], paths: [./] }', 'not the whole repository'],
  ['{ run: x, key: [a], paths: [../a] }', 'inside the repository'],
  ['{ run: x, key: [a], paths: ["{a,b}/c"] }', 'list each one'],
])('refuses install: %s', (yaml, message) => {
  world.write('repo/layby.yaml', `install: ${yaml}`);
  expect(() => readRepoConfig(world.repo)).toThrow(message);
});
