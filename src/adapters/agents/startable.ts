// What would keep a profile's agent from starting, found while the person who adds the task is still there.

import type { Profile } from '../../config/profile';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { SECOND } from '../../domain/time';
import { exec } from '../../system/processes/exec';
import { loginEnv, withheldHint } from './login';
import { parseEvent } from './output/events';
import { requireBin } from './profiles';
import { runtimes } from './runtimes';

const STATUS_TIMEOUT_MS = 20 * SECOND;

/** Claude Code gives its token to nothing that it starts, so a caller inside it may have no login to pass on. */
async function requireLoginFromClaudeCode(name: string, profile: Profile, env: Env, bin: string): Promise<void> {
  const { login } = runtimes[profile.runtime];
  if (profile.runtime !== 'claude' || !login || !env.CLAUDECODE) return;
  const runEnv = { ...loginEnv({ env, profile }, login), ...profile.env };
  if (runEnv.CLAUDE_CODE_OAUTH_TOKEN) return;
  const { stdout } = await exec(bin, login.status, { env: runEnv, timeoutMs: STATUS_TIMEOUT_MS });
  if (parseEvent<{ loggedIn?: boolean }>(stdout)?.loggedIn !== false) return;
  throw new LaybyError(
    'invalid',
    `The profile ${name} has no login here: claude has none stored, and Claude Code gives CLAUDE_CODE_OAUTH_TOKEN to ` +
      'nothing that it starts. Add the task from your own shell, run "claude auth login" once, or put the token in ' +
      `the profile's \`env\` in config.yaml.${withheldHint(env, profile, login)}`,
    { code: 'AGENT_LOGIN_MISSING' },
  );
}

/** Throws if this caller's tasks could not run the profile's agent. */
export async function requireStartable(name: string, profile: Profile, env: Env, cwd: string): Promise<void> {
  const bin = requireBin(name, profile, env, cwd);
  runtimes[profile.runtime].requireGatewayKey?.({ env, profile });
  await requireLoginFromClaudeCode(name, profile, env, bin);
}
