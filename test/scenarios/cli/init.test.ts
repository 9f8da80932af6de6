import { join } from 'node:path';
import { readRepoConfig } from '../../../src/config/repo-config';
import { World } from '../../support/world';

const world = new World();
afterAll(() => world.close());

const manifest = (test, more = {}) => JSON.stringify({ scripts: { test }, ...more });

const npmInstall = { run: 'npm ci', key: ['package-lock.json', 'package.json'], paths: ['node_modules'] };

test.each([
  ['npm', { 'package.json': manifest('jest'), 'package-lock.json': '{}' }, { install: npmInstall, check: 'npm test' }],
  [
    'generating',
    { 'package.json': '{"scripts":{"prepare":"husky","postinstall":"prisma generate"}}', 'package-lock.json': '{}' },
    { install: npmInstall, setup: 'npm run postinstall' },
  ],
  [
    'pnpm',
    {
      'package.json': `\ufeff${manifest('vitest')}\r\n`,
      'pnpm-lock.yaml': '',
      'pnpm-workspace.yaml': 'packages: [apps/*]',
      'apps/web/package.json': '{"scripts":{"prepare":"svelte-kit sync"}}',
    },
    {
      install: {
        run: 'pnpm install --frozen-lockfile',
        key: ['pnpm-lock.yaml', '**/package.json', 'pnpm-workspace.yaml'],
        paths: ['**/node_modules'],
      },
      setup: 'pnpm --recursive --if-present run prepare',
      check: 'pnpm test',
    },
  ],
  ['pnp', { 'package.json': '{}', 'yarn.lock': '', '.yarnrc.yml': '' }, { setup: 'yarn install --immutable' }],
  [
    'no-lock',
    { 'package.json': manifest('echo "Error: no test specified"', { dependencies: {} }) },
    { install: { ...npmInstall, run: 'npm install --no-package-lock', key: ['package.json'] } },
  ],
  ['uv', { 'pyproject.toml': 'dev = ["pytest"]', 'uv.lock': '' }, { setup: 'uv sync', check: 'uv run pytest' }],
  [
    'pip',
    {
      '.gitignore': '.venv/\n',
      'pyproject.toml': '[project.optional-dependencies]\ndocs = []\ndev = ["pytest"]',
      'requirements.txt': '',
      Makefile: 'test:',
    },
    {
      setup: "python3 -m venv .venv && .venv/bin/python -m pip install -r requirements.txt -e '.[dev]' pytest",
      check: '. .venv/bin/activate && make test',
    },
  ],
  ['mixed', { 'Cargo.toml': '', 'go.mod': '' }, { check: 'cargo test && go test ./...' }],
  ['make', { 'go.mod': '', Makefile: 'all:\ntest: all\n' }, { check: 'make test' }],
  [
    'helpers-in-python',
    { 'package.json': manifest('jest'), 'requirements.txt': 'black', 'scripts/release.py': '' },
    { check: 'npm test' },
  ],
  [
    'autotools',
    { 'configure.ac': '', 'Makefile.am': '', '.gitignore': 'Makefile', Makefile: 'test:' },
    { setup: 'autoreconf -i && ./configure', check: 'make && make check' },
  ],
  ['c', { 'main.c': '', GNUmakefile: 'test := 1\nall:\n' }, { check: 'make' }],
  ['broken', { 'package.json': '{"scripts', 'pyproject.toml': '[', 'compose.yaml': 'a: [' }, {}],
  ['bare', {}, {}],
])('drafts a valid file for the %s project', async (name, files, commands) => {
  const cwd = world.makeRepo(name, files);
  await world.ok(['init'], { cwd });
  const { install, setup, check } = readRepoConfig(cwd);
  expect({ install, setup, check }).toEqual(commands);
});

test('--verify runs the commands where a later task would, and leaves nothing behind', async () => {
  const install = { run: 'mkdir deps; echo "$PWD" >deps/at; touch generated', key: ['lock'], paths: ['deps'] };
  const settings = { copy: ['.env'], install, setup: 'test -e .env && test "$(cat deps/at)" = "$PWD"' };
  const cwd = world.makeRepo('verified', { lock: '', 'layby.yaml': { ...settings, check: 'test "$CI" = true' } });
  world.write('verified/.env', '');
  expect((await world.ok(['init', '--verify'], { cwd })).verified.map(({ step }) => step)).toEqual([
    'install',
    'setup',
    'check',
  ]);

  world.write('verified/layby.yaml', JSON.stringify({ ...settings, check: 'cat generated' }));
  expect(await world.run(['init', '--verify'], { cwd })).toMatchObject({
    code: 4,
    receipt: { code: 'VERIFY_FAILED', step: 'check', error: expect.stringMatching(/exited with 1.*generated/s) },
  });
  expect(world.git(cwd, 'worktree', 'list').split('\n')).toHaveLength(1);
});

test('finds ignored .env files and stacks, from any folder of the repository', async () => {
  const repo = world.makeRepo('app', {
    '.gitignore': '.env*\nnode_modules\n',
    'web/index.js': '',
    'compose.yaml': { services: { db: { ports: ['${PGPORT:-5432}:5432'], environment: ['A=${APP_PORT}'] } } },
  });
  world.write('app/compose.override.yml', 'services: { mail: { ports: !override [{ published: "${SMTP:-25}" }] } }');
  for (const name of ['.env', '.env.production', 'web/.env.local', 'node_modules/x/.env'])
    world.write(join(repo, name), 'KEY=secret');
  await world.ok(['init'], { cwd: join(repo, 'web') });
  const { copy, stacks } = readRepoConfig(repo);
  expect(copy).toEqual(['.env', 'web/.env.local', 'compose.override.yml']);
  expect(stacks.services).toMatchObject({ provider: 'compose', ports: ['PGPORT', 'SMTP'] });
  expect(stacks.services.file).toBeUndefined();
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
