import { join } from 'node:path';
import { readRepoConfig } from '../../../src/config/repo-config';
import { World } from '../../support/world';

const world = new World();
afterAll(() => world.close());

const manifest = (test, more = {}) => JSON.stringify({ scripts: { test }, ...more });

test.each([
  ['npm', { 'package.json': manifest('jest'), 'package-lock.json': '{}' }, { setup: 'npm ci', check: 'npm test' }],
  [
    'pnpm',
    { 'package.json': `\ufeff${manifest('vitest')}\r\n`, 'pnpm-lock.yaml': '' },
    { setup: 'pnpm install --frozen-lockfile', check: 'pnpm test' },
  ],
  [
    'no-lock',
    { 'package.json': manifest('echo "Error: no test specified"', { dependencies: {} }) },
    { setup: 'npm install --no-package-lock' },
  ],
  ['uv', { 'pyproject.toml': 'dev = ["pytest"]', 'uv.lock': '' }, { setup: 'uv sync', check: 'uv run pytest' }],
  ['mixed', { 'Cargo.toml': '', 'go.mod': '' }, { check: 'cargo test && go test ./...' }],
  ['make', { 'go.mod': '', Makefile: 'all:\ntest: all\n' }, { check: 'make test' }],
  ['broken', { 'package.json': '{"scripts' }, {}],
  ['bare', {}, {}],
])('drafts a valid file for the %s project', async (name, files, commands) => {
  const cwd = world.makeRepo(name, files);
  await world.ok(['init'], { cwd });
  const { setup, check } = readRepoConfig(cwd);
  expect({ setup, check }).toEqual(commands);
});

test('finds ignored .env files and stacks, from any folder of the repository', async () => {
  const repo = world.makeRepo('app', {
    '.gitignore': '.env*\nnode_modules\n',
    'web/index.js': '',
    'compose.yaml': { services: { db: { ports: ['${PGPORT:-5432}:5432'], environment: ['A=${APP_PORT}'] } } },
  });
  for (const name of ['.env', '.env.production', 'web/.env.local', 'node_modules/x/.env'])
    world.write(join(repo, name), 'KEY=secret');
  await world.ok(['init'], { cwd: join(repo, 'web') });
  expect(readRepoConfig(repo)).toMatchObject({
    copy: ['.env', 'web/.env.local'],
    stacks: { services: { provider: 'compose', file: 'compose.yaml', ports: ['PGPORT'] } },
  });
});

test('never overwrites, and --dry-run writes nothing', async () => {
  const cwd = world.makeRepo('mine', { 'layby.yaml': 'check: mine\n', 'go.mod': '' });
  expect(await world.run(['init'], { cwd })).toMatchObject({ code: 10, receipt: { code: 'ALREADY_EXISTS' } });
  expect((await world.ok(['init', '--dry-run'], { cwd })).draft).toContain('check: go test');
  expect(world.read('mine/layby.yaml')).toBe('check: mine\n');
});

test('needs a repository, but no commit', async () => {
  const cwd = world.env.HOME;
  expect(await world.run(['init'], { cwd })).toMatchObject({ code: 4, receipt: { code: 'NOT_A_REPOSITORY' } });
  world.git(cwd, 'init', '-q');
  expect((await world.ok(['init'], { cwd })).path).toBe(join(cwd, 'layby.yaml'));
});
