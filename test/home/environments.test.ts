import { mkdtempSync, rmSync } from 'node:fs';
import { loadEnv, renewKeys, saveEnv } from '../../src/home/environments';

const dir = mkdtempSync('/tmp/layby-env-');
process.env.LAYBY_HOME = dir;
afterAll(() => rmSync(dir, { recursive: true }));

const FROM_CLAUDE = { CLAUDECODE: '1', CLAUDE_CODE_MESSAGING_TOKEN: 'of the session', MINE: '1' };

test("a task from Claude Code gets nothing of the caller's conversation", () => {
  saveEnv('task-a', FROM_CLAUDE);
  expect(loadEnv('task-a')).toEqual({ MINE: '1', LAYBY_HOME: dir });
});

test.each([
  [FROM_CLAUDE, 'new'],
  [{ CLAUDE_CODE_OAUTH_TOKEN: 'old' }, 'new'],
  [{ ...FROM_CLAUDE, ANTHROPIC_BASE_URL: 'http://gateway.invalid' }, undefined],
  [{}, undefined],
])('a resume from a shell with a token leaves %j with %s', (env, token) => {
  saveEnv('task-b', env);
  renewKeys('task-b', { CLAUDE_CODE_OAUTH_TOKEN: 'new' });
  expect(loadEnv('task-b').CLAUDE_CODE_OAUTH_TOKEN).toBe(token);
});
