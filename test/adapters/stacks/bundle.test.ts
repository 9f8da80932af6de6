import { existsSync, readFileSync, readlinkSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { create } from 'tar';
import { bundleFile, packBundle, unpackBundle } from '../../../src/adapters/stacks/bundle';
import { stackDefinition } from '../../../src/config/stack-definition';
import { writeAtomic } from '../../../src/system/files';
import { sha256 } from '../../../src/system/hash';
import { World } from '../../support/world';

const world = new World();
const into = join(world.dir, 'arrived/files');
const source = (more = {}) => ({
  definition: stackDefinition.parse({ up: 'true', ...more }),
  dir: world.repo,
  env: world.env,
});

function arrive(archive: Buffer) {
  writeAtomic(bundleFile(sha256(archive)), archive);
  return unpackBundle(sha256(archive), into);
}

beforeAll(() => {
  process.env.LAYBY_HOME = world.home;
  world.write('repo/.gitignore', '.env\n');
  world.write('repo/.env', 'A=1');
  world.write('repo/db/up', '#!/bin/sh\n', 0o755);
  symlinkSync('../README.md', join(world.repo, 'db/readme'));
});
afterAll(() => world.close());

test('the same files give the same bundle whenever they were saved, with their modes and links', async () => {
  const archive = await packBundle(source());
  utimesSync(join(world.repo, 'db/up'), 1, 1);
  expect(sha256(await packBundle(source()))).toBe(sha256(archive));
  expect(await arrive(archive)).toBe(true);
  expect(statSync(join(into, 'db/up')).mode & 0o100).toBe(0o100);
  expect(readlinkSync(join(into, 'db/readme'))).toBe('../README.md');
  expect(existsSync(join(into, '.env'))).toBe(false);
});

test('`files` names all that travels, ignored or not', async () => {
  await arrive(await packBundle(source({ files: ['.env', './db/'] })));
  expect(readFileSync(join(into, '.env'), 'utf8')).toBe('A=1');
  expect(['db/up', 'README.md'].map((path) => existsSync(join(into, path)))).toEqual([true, false]);
});

test('an empty list travels as nothing', async () => {
  expect(await arrive(await packBundle(source({ files: [] })))).toBe(true);
});

test('a bundle with a path outside its folder is refused on arrival', async () => {
  world.write('outside.txt', 'out');
  const archive = await create({ cwd: world.repo, gzip: true, preservePaths: true }, ['../outside.txt']).concat();
  await expect(arrive(archive)).rejects.toThrow('leaves its folder');
  expect(existsSync(join(world.dir, 'arrived/outside.txt'))).toBe(false);
});
