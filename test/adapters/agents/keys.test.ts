import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { withoutKeys } from '../../../src/adapters/agents/keys';
import { profileSchema } from '../../../src/config/profile';

const root = mkdtempSync(join(tmpdir(), 'layby keys-'));
afterAll(() => rmSync(root, { recursive: true }));

const KEYS = ['GH_TOKEN', 'GITHUB_TOKEN', 'GH_ENTERPRISE_TOKEN', 'LINEAR_API_KEY', 'CLUSTER_KEY'];
const NPMRC = '//packages.example/:_authToken=$' + '{GITHUB_TOKEN}';
const HELPER = '[credential "https://github.com"]\nhelper = !/usr/bin/gh auth git-credential\n';

test.each([
  ['nothing names them', {}, {}, []],
  ['only a workflow names one', { 'app/.github/workflows/ci.yml': 'GH_TOKEN: x' }, {}, []],
  ["a package's settings name one", { 'app/web/.npmrc': NPMRC }, {}, ['GITHUB_TOKEN']],
  [
    'git colours all it prints',
    { 'app/web/.npmrc': NPMRC, '.gitconfig': '[color]\nui = always' },
    {},
    ['GITHUB_TOKEN'],
  ],
  ['ignored settings name one', { 'app/.gitignore': '.npmrc', 'app/.npmrc': NPMRC }, {}, ['GITHUB_TOKEN']],
  ["the user's settings name one", { '.gradle/init.d/github.gradle': 'getenv("GH_TOKEN")' }, {}, ['GH_TOKEN']],
  ['git signs in through gh', { '.gitconfig': HELPER }, {}, KEYS.slice(0, 3)],
  ['the agent only reviews', { 'app/.npmrc': NPMRC }, { role: 'reviewer' }, []],
  ["it is the user's own program", {}, { runtime: 'command', bin: 'mine' }, KEYS],
  ['the profile keeps one', {}, { keep_keys: ['LINEAR_API_KEY'] }, ['LINEAR_API_KEY']],
])("which of layby's keys an agent gets when %s", async (_, files, { role = 'developer', ...profile }, kept) => {
  const HOME = mkdtempSync(join(root, 'home-'));
  const config = 'temporal: { address: "127.0.0.1:1", api_key_env: CLUSTER_KEY }';
  for (const [name, text] of Object.entries({ 'app/README': '', 'layby/config.yaml': config, ...files })) {
    mkdirSync(dirname(join(HOME, name)), { recursive: true });
    writeFileSync(join(HOME, name), text);
  }
  process.env.LAYBY_HOME = join(HOME, 'layby');
  const cwd = join(HOME, 'app');
  const ordinary = { HOME, PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', NPM_TOKEN: 'x' };
  execFileSync('sh', ['-c', 'git init -q && git add -A'], { cwd, env: ordinary, stdio: 'pipe' });
  const having = (names) => ({ ...ordinary, ...Object.fromEntries(names.map((name) => [name, 'x'])) });
  const request = { role, cwd, env: having(KEYS), profile: profileSchema.parse({ runtime: 'claude', ...profile }) };
  expect(await withoutKeys(request)).toEqual(having(kept));
});
