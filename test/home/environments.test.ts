import { mkdtempSync, rmSync } from 'node:fs';
import { keepClaudeLogin } from '../../src/home/claude-code-login';
import { loadEnv, renewKeys, saveEnv } from '../../src/home/environments';

const dir = mkdtempSync('/tmp/layby-env-');
process.env.LAYBY_HOME = dir;
afterAll(() => rmSync(dir, { recursive: true }));

const FROM_CLAUDE = { CLAUDECODE: '1', CLAUDE_CODE_MESSAGING_TOKEN: 'of the session', MINE: '1' };
const saved = (env, name = 'task-a') => {
  saveEnv(name, env);
  return loadEnv(name);
};

test("a task from Claude Code gets the token that `mcp install` kept, and nothing of the caller's conversation", () => {
  keepClaudeLogin({ CLAUDE_CODE_OAUTH_TOKEN: 'kept' });
  keepClaudeLogin(FROM_CLAUDE);
  expect(saved(FROM_CLAUDE)).toEqual({ MINE: '1', CLAUDE_CODE_OAUTH_TOKEN: 'kept', LAYBY_HOME: dir });
  const others = [
    saved({}),
    saved(FROM_CLAUDE, 'lease-a'),
    saved({ ...FROM_CLAUDE, ANTHROPIC_BASE_URL: 'http://gateway.invalid' }),
  ];
  for (const env of others) expect(env).not.toHaveProperty('CLAUDE_CODE_OAUTH_TOKEN');
  keepClaudeLogin({});
  expect(saved(FROM_CLAUDE)).not.toHaveProperty('CLAUDE_CODE_OAUTH_TOKEN');
});

test.each([
  [FROM_CLAUDE, 'new'],
  [{ CLAUDE_CODE_OAUTH_TOKEN: 'old' }, 'new'],
  [{}, undefined],
])('a resume from a shell with a token leaves %j with %s', (env, token) => {
  saveEnv('task-b', env);
  renewKeys('task-b', { CLAUDE_CODE_OAUTH_TOKEN: 'new' });
  expect(loadEnv('task-b').CLAUDE_CODE_OAUTH_TOKEN).toBe(token);
});
