import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { withComposeFile } from '../../../src/adapters/stacks/compose-file';

const root = mkdtempSync(join(tmpdir(), 'layby-compose-'));
afterAll(() => rmSync(root, { recursive: true }));
const fileFor = (env, more = {}) => withComposeFile({ provider: 'compose', ...more }, root, env).file;

test("a stack's files are its `file`, else COMPOSE_FILE from the environment, else from .env", () => {
  mkdirSync(join(root, '.env'));
  expect(fileFor({})).toBeUndefined();
  rmSync(join(root, '.env'), { recursive: true });
  writeFileSync(join(root, '.env'), '# Files\nCOMPOSE_FILE="a.yml:docker/b.yml"\n');
  expect(fileFor({})).toEqual(['a.yml', 'docker/b.yml']);
  expect(fileFor({ COMPOSE_FILE: `${root}/c.yml;/srv/d.yml`, COMPOSE_PATH_SEPARATOR: ';' })).toEqual([
    'c.yml',
    '/srv/d.yml',
  ]);
  expect(fileFor({ COMPOSE_FILE: 'c.yml' }, { file: 'own.yml' })).toBe('own.yml');
});
