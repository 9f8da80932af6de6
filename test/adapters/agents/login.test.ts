import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runtimes } from '../../../src/adapters/agents/runtimes';
import { profileSchema } from '../../../src/config/profile';

const dir = mkdtempSync(join(tmpdir(), 'layby-login-'));
execFileSync(
  'sh',
  ['-c', 'git init -q && git -c user.name=A -c user.email=a@example.invalid commit -qm First --allow-empty'],
  { cwd: dir, env: { PATH: process.env.PATH, HOME: dir } },
);
afterAll(() => rmSync(dir, { recursive: true }));

const commandOf = (profile, env, more = {}) =>
  runtimes[profile.runtime].command({
    role: 'planner',
    profile: profileSchema.parse(profile),
    bin: '/bin/agent',
    prompt: 'Plan.',
    cwd: dir,
    dir,
    repo: dir,
    gitDir: join(dir, '.git'),
    baseCommit: 'HEAD',
    env: { HOME: '/home/me', PATH: process.env.PATH, ...env },
    secrets: [],
    mcp: { command: 'layby', args: ['mcp'], env: {} },
    ...more,
  });

test.each([
  ['claude', 'ANTHROPIC_API_KEY'],
  ['claude', 'ANTHROPIC_AUTH_TOKEN'],
  ['claude', 'CLAUDE_CODE_USE_BEDROCK'],
  ['codex', 'CODEX_API_KEY'],
  ['codex', 'OPENAI_API_KEY'],
])('%s gets %s only with pay_per_use', async (runtime, name) => {
  expect((await commandOf({ runtime }, { [name]: '1' })).env).not.toHaveProperty(name);
  expect((await commandOf({ runtime, pay_per_use: true }, { [name]: '1' })).env).toHaveProperty(name, '1');
});

test('login_dir wins over an inherited login', async () => {
  const inherited = { CLAUDE_CONFIG_DIR: '/other', CLAUDE_CODE_OAUTH_TOKEN: 'other' };
  const { env } = await commandOf({ runtime: 'claude', login_dir: '~/.claude-work' }, inherited);
  expect(env.CLAUDE_CONFIG_DIR).toBe('/home/me/.claude-work');
  expect(env).not.toHaveProperty('CLAUDE_CODE_OAUTH_TOKEN');
  expect((await commandOf({ runtime: 'codex', login_dir: '/srv/two' }, {})).env.CODEX_HOME).toBe('/srv/two');
});

test.each([
  ['claude', /--model big --resume one --extra$/],
  ['codex', /-m big --extra resume one -$/],
  ['cursor', /--mode ask --model big --resume one --extra$/],
])('%s is given the model, the arguments and the conversation', async (runtime, ending) => {
  const { argv } = await commandOf({ runtime, model: 'big', args: ['--extra'], sandbox: false }, {}, { resume: 'one' });
  expect(argv.join(' ')).toMatch(ending);
});

describe("a gateway's address never travels without its key", () => {
  const URL = 'https://me:password@gateway.invalid/v1';
  const CLAUDE = { ANTHROPIC_BASE_URL: URL, ANTHROPIC_AUTH_TOKEN: 'key' };
  const PROVIDER = `model_provider = "mine"\n[model_providers.mine]\nbase_url = "${URL}"\n`;

  function commandWith(runtime, env, profile, settings = '') {
    const folder = mkdtempSync(join(dir, 'login-'));
    writeFileSync(join(folder, runtime === 'claude' ? 'settings.json' : 'config.toml'), settings);
    return commandOf({ runtime, ...profile }, { CLAUDE_CONFIG_DIR: folder, CODEX_HOME: folder, ...env });
  }

  test.each([
    ['claude', CLAUDE, {}, ''],
    ['claude', { ANTHROPIC_BASE_URL: URL, ANTHROPIC_API_KEY: 'key', CLAUDE_CODE_OAUTH_TOKEN: 'login' }, {}, ''],
    ['claude', { ANTHROPIC_BEDROCK_BASE_URL: URL, CLAUDE_CODE_USE_BEDROCK: '1' }, {}, ''],
    ['claude', { ANTHROPIC_AUTH_TOKEN: 'key' }, { env: { ANTHROPIC_BASE_URL: URL } }, ''],
    ['claude', { ANTHROPIC_AUTH_TOKEN: 'key' }, {}, JSON.stringify({ env: { ANTHROPIC_BASE_URL: URL } })],
    ['claude', { ANTHROPIC_BASE_URL: URL, CLAUDE_CODE_OAUTH_TOKEN: 'key' }, { login_dir: '~/second' }, ''],
    ['codex', { OPENAI_BASE_URL: URL, OPENAI_API_KEY: 'key' }, {}, ''],
    ['codex', { CODEX_API_KEY: 'key' }, {}, `openai_base_url = "${URL}"`],
    ['codex', { CODEX_API_KEY: 'key' }, {}, `${PROVIDER}requires_openai_auth = true`],
  ])('%s is not started with %j, %j and %j', async (...setting) => {
    await expect(commandWith(...setting)).rejects.toThrow(/\(gateway\.invalid\): layby withheld/);
  });

  test.each([
    ['claude', CLAUDE, { pay_per_use: true }, ''],
    ['claude', CLAUDE, { env: { ANTHROPIC_BASE_URL: '' } }, ''],
    ['claude', { ...CLAUDE, ANTHROPIC_BASE_URL: 'https://api.anthropic.com' }, {}, ''],
    ['claude', { ANTHROPIC_BASE_URL: URL, ANTHROPIC_API_KEY: '' }, {}, ''],
    ['claude', { ANTHROPIC_API_KEY: 'other' }, { env: CLAUDE }, ''],
    ['claude', { ANTHROPIC_API_KEY: 'other' }, {}, JSON.stringify({ env: CLAUDE })],
    ['codex', { OPENAI_BASE_URL: URL, OPENAI_API_KEY: 'other' }, {}, `${PROVIDER}env_key = "MY_KEY"`],
  ])('%s is started with %j, %j and %j', async (...setting) => {
    expect((await commandWith(...setting)).argv[0]).toBe('/bin/agent');
  });
});
