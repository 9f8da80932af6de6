// Claude Code hands its login token to nothing that it starts, so a task that is added from it comes without one.
// Such a task gets the token of the shell in which the user ran `layby mcp install`.
import { rmSync } from 'node:fs';
import type { Env } from '../domain/process';
import { readOrDiscard, writeJson } from '../system/files';
import { inHome } from '../system/paths';

const TOKEN = 'CLAUDE_CODE_OAUTH_TOKEN';
/** A token is for one address and one settings folder. */
const SCOPE = ['ANTHROPIC_BASE_URL', 'CLAUDE_CONFIG_DIR'];

export const claudeLoginFile = (): string => inHome('env', 'claude-code.json');

/** Keeps this shell's token, or forgets the kept one if it has none. Returns whether it kept one. */
export function keepClaudeLogin(env: Env): boolean {
  if (env[TOKEN]) writeJson(claudeLoginFile(), Object.fromEntries([TOKEN, ...SCOPE].map((name) => [name, env[name]])));
  // Inside Claude Code, a missing token says nothing about the user's shell.
  else if (!env.CLAUDECODE) rmSync(claudeLoginFile(), { force: true });
  return Boolean(env[TOKEN]);
}

/** The token in `source`, if `env` came from Claude Code or has one of its own, and the token is for the same use. */
export function claudeLoginFrom(source: Env, env: Env): Env {
  const fits = (env.CLAUDECODE || env[TOKEN]) && SCOPE.every((name) => source[name] === env[name]);
  return fits && source[TOKEN] ? { [TOKEN]: source[TOKEN] } : {};
}

export const withClaudeLogin = (env: Env): Env =>
  env.CLAUDECODE && !env[TOKEN]
    ? { ...env, ...claudeLoginFrom(readOrDiscard<Env>(claudeLoginFile()) ?? {}, env) }
    : env;
