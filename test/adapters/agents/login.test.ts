import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runtimes } from '../../../src/adapters/agents/runtimes';
import { profileSchema } from '../../../src/config/profile';

const dir = mkdtempSync(join(tmpdir(), 'layby-login-'));
afterAll(() => rmSync(dir, { recursive: true }));

const commandOf = (profile, env, more = {}) =>
  runtimes[profile.runtime].command({
    role: 'planner',
    profile: profileSchema.parse(profile),
    bin: '/bin/agent',
    cwd: dir,
    dir,
    env: { HOME: '/home/me', ...env },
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
