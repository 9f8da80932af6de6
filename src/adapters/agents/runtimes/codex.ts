import { join } from 'node:path';
import { writeAtomic } from '../../../system/files';
import { type LoginVariables, loginEnv } from '../login';
import { REVIEW_JSON_SCHEMA } from '../output/review';
import type { RunRequest, Runtime } from '../runtime';
import { codexPermissions } from '../sandbox/codex';
import { report, showsReply, steps } from './codex-output';

const LOGIN: LoginVariables = {
  dir: 'CODEX_HOME',
  status: ['login', 'status'],
  signIn: ['login'],
  payPerUse: /^(?:CODEX|OPENAI)_API_KEY$/,
};

/** A value as inline TOML, which has the same syntax as JSON except for tables. */
function toml(value: unknown): string {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, each]) => `${toml(key)}=${toml(each)}`)}}`;
}

const setting = (key: string, value: unknown): string[] => ['-c', `${key}=${toml(value)}`];

function sandboxFlags(request: RunRequest): string[] {
  if (!request.profile.sandbox) return ['-s', request.role === 'developer' ? 'danger-full-access' : 'read-only'];
  return [...setting('default_permissions', 'layby'), ...setting('permissions.layby', codexPermissions(request))];
}

function roleFlags(request: RunRequest): string[] {
  const { role, profile, dir, mcp, env } = request;
  if (role === 'reviewer') {
    const schema = join(dir, 'review.schema.json');
    writeAtomic(schema, REVIEW_JSON_SCHEMA);
    return ['--output-schema', schema];
  }
  return setting('mcp_servers.layby', {
    command: mcp.command,
    args: mcp.args,
    // Stacks that the agent requests run in this environment. Passing names keeps values off the command line.
    env_vars: Object.keys({ ...env, ...mcp.env, ...profile.env }),
    default_tools_approval_mode: 'approve',
    ...(mcp.timeout && { tool_timeout_sec: mcp.timeout / 1000 }),
  });
}

export const codex: Runtime = {
  bin: 'codex',
  login: LOGIN,
  async command(request) {
    const { bin, profile, resume, mcp } = request;
    return {
      argv: [
        bin,
        ...['exec', '--json', '--disable', 'unbounded_connection_retries'],
        ...setting('approval_policy', 'never'),
        // A login shell would replace the caller's PATH with the system's.
        ...setting('allow_login_shell', false),
        ...sandboxFlags(request),
        ...roleFlags(request),
        ...(profile.model ? ['-m', profile.model] : []),
        ...profile.args,
        ...(resume ? ['resume', resume] : []),
        '-',
      ],
      env: loginEnv({ ...request, env: { ...request.env, ...mcp.env } }, LOGIN),
    };
  },
  report,
  showsReply,
  steps,
};
