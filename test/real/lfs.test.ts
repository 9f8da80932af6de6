// The real Git LFS, with a bare repository as the remote and as the store of large files.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { pushCommit } from '../../src/adapters/git/remote';
import { addWorktree } from '../../src/adapters/git/worktree';
import { tryRemote } from '../../src/domain/remote/fault';
import { World } from '../support/world';

const world = new World();
const { repo, env } = world;
const remote = join(world.dir, 'remote.git');

beforeAll(() => {
  world.git(world.dir, 'init', '-q', '--bare', remote);
  world.git(repo, 'remote', 'add', 'origin', pathToFileURL(remote).href);
  world.git(repo, 'push', '-q', 'origin', 'main');
  world.git(repo, 'lfs', 'install');
  world.write('repo/.git/hooks/pre-push', '#!/bin/sh\ntouch "$WORLD/hook-ran"\n', 0o755);
});
afterAll(() => world.close());

async function commitLargeFile(branch) {
  const cwd = join(world.dir, branch);
  await addWorktree(join(repo, '.git'), env, cwd, 'main', branch);
  world.write(`${branch}/assets/.gitattributes`, '*.bin filter=lfs diff=lfs merge=lfs -text\n');
  world.write(`${branch}/assets/model.bin`, `The weights of ${branch}`);
  world.git(cwd, 'add', '-A');
  world.git(cwd, 'commit', '-qm', 'Add a model');
  const head = world.git(cwd, 'rev-parse', 'HEAD');
  return { cwd, push: () => tryRemote(() => pushCommit(cwd, env, 'origin', head, branch)) };
}

test('a pushed commit has its large files, and no hook runs', async () => {
  const { cwd, push } = await commitLargeFile('whole');
  expect(await push()).toHaveProperty('value');
  expect(world.git(remote, 'show', 'whole:assets/model.bin')).toContain('oid sha256:');
  world.git(world.dir, 'clone', '-q', '-b', 'whole', pathToFileURL(remote).href, 'clone');
  expect(world.read('clone/assets/model.bin')).toBe('The weights of whole');
  expect(existsSync(join(world.dir, 'hook-ran'))).toBe(false);
  expect(readdirSync(cwd).sort()).toEqual(['.git', 'README.md', 'assets']);
});

test('a commit whose large file is lost is not pushed, and a person is told', async () => {
  const { cwd, push } = await commitLargeFile('torn');
  for (const path of [join(repo, '.git/lfs/objects'), join(cwd, 'assets')]) rmSync(path, { recursive: true });
  expect((await push()).fault).toMatchObject({ kind: 'refused', message: expect.stringContaining('model.bin') });
  expect(world.git(remote, 'branch', '--list', 'torn')).toBe('');
});
