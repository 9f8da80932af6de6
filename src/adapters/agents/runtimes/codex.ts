import { join } from 'node:path';
import type { Env } from '../../../domain/process';
import { writeAtomic } from '../../../system/files';
import { extendExcludes, withExcludesFile } from '../../git/excludes';
import { refuseKeylessGateway } from '../gateway';
import { type LoginVariables, loginEnv } from '../login';
import { codexNoteHooks } from '../note-hooks';
import { REVIEW_JSON_SCHEMA } from '../output/review';
import type { LoginRequest, RunRequest, Runtime } from '../runtime';
import { codexPermissions } from '../sandbox/codex';
import { realPathOf } from '../sandbox/real-path';
import {
  addressesWithoutKey,
  type ConfigLayers,
  codexInstructions,
  mcpServerNames,
  readConfig,
  userFileRules,
} from '../settings/codex';
import { withoutMentionedSkills } from '../settings/codex-skills';
import { renderInstructions } from '../settings/instructions';
import { codexGauge } from './codex-gauge';
import { askCodexMeter } from './codex-meter';
import { progress, report, showsReply, steps } from './codex-output';
import { shellPolicy } from './codex-shell-policy';

const LOGIN: LoginVariables = {
  dir: 'CODEX_HOME',
  status: ['login', 'status'],
  signIn: ['login'],
  payPerUse: /^(?:CODEX|OPENAI)_API_KEY$/,
};

/** A value as inline TOML, which has the same syntax as JSON except for tables. */
function toml(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(toml)}]`;
  return `{${Object.entries(value).map(([key, each]) => `${toml(key)}=${toml(each)}`)}}`;
}

const setting = (key: string, value: unknown): string[] => ['-c', `${key}=${toml(value)}`];

function sandboxFlags(request: RunRequest, config: ConfigLayers): string[] {
  if (!request.profile.sandbox && request.role === 'developer') return ['-s', 'danger-full-access'];
  const permissions = codexPermissions(request, userFileRules(config));
  return [...setting('default_permissions', 'layby'), ...setting('permissions.layby', permissions)];
}

/** Switches off what the branch configures, and those of the user's programs that would run outside the sandbox. */
function readOnlyFlags({ cwd }: RunRequest, config: ConfigLayers): string[] {
  const each = (keys: string[], value: object): object => Object.fromEntries(keys.map((key) => [key, value]));
  return [
    // A checkout of a trusted repository is otherwise trusted too.
    ...setting('projects', each([cwd, realPathOf(cwd)], { trust_level: 'untrusted' })),
    // Instructions and skills are read from an untrusted checkout as well.
    ...setting('project_doc_max_bytes', 0),
    ...setting('skills.include_instructions', false),
    ...setting('mcp_servers', each(mcpServerNames(config), { enabled: false })),
    ...setting('notify', []),
    ...['hooks', 'plugins', 'apps'].flatMap((feature) => setting(`features.${feature}`, false)),
  ];
}

const noteFlags = ({ dir }: RunRequest): string[] =>
  Object.entries(codexNoteHooks(dir)).flatMap(([key, value]) => setting(key, value));

/** The sandbox puts these in the worktree. `git stash -u` and `git clean` would fail half-way on them. */
async function ignoringPlaceholders({ role, profile, cwd, dir }: RunRequest, env: Env): Promise<Env> {
  if (role !== 'developer' || !profile.sandbox) return env;
  await extendExcludes(cwd, env, ['.agents', '.aws', '.codex'], join(dir, 'excludes'));
  return withExcludesFile(env, join(dir, 'excludes'));
}

function roleFlags(request: RunRequest): string[] {
  const { role, profile, dir, mcp, env } = request;
  if (role === 'reviewer') {
    const schema = join(dir, 'review.schema.json');
    writeAtomic(schema, REVIEW_JSON_SCHEMA);
    return ['--output-schema', schema];
  }
  return setting('mcp_servers.layby', {
    // The user may have an entry of this name that is switched off.
    enabled: true,
    command: mcp.command,
    args: mcp.args,
    // Stacks that the agent requests run in this environment. Passing names keeps values off the command line.
    env_vars: Object.keys({ ...env, ...mcp.env, ...profile.env }),
    default_tools_approval_mode: 'approve',
    ...(mcp.timeout && { tool_timeout_sec: mcp.timeout / 1000 }),
  });
}

function requireGatewayKey(request: LoginRequest): void {
  const config = readConfig(request, { ...loginEnv(request, LOGIN), ...request.profile.env });
  refuseKeylessGateway(request, LOGIN, addressesWithoutKey(request, config));
}

export const codex: Runtime = {
  bin: 'codex',
  login: LOGIN,
  requireGatewayKey,
  async command(request) {
    const { bin, profile, resume, role, mcp } = request;
    requireGatewayKey(request);
    const env = await ignoringPlaceholders(
      request,
      loginEnv({ ...request, env: { ...request.env, ...mcp.env } }, LOGIN),
    );
    const config = readConfig(request, { ...env, ...profile.env });
    const policy = shellPolicy(request, env, config);
    const readOnly = role !== 'developer';
    const preface = readOnly && !resume ? renderInstructions(await codexInstructions(request, config)) : '';
    return {
      argv: [
        bin,
        ...['exec', '--json', '--disable', 'unbounded_connection_retries'],
        ...setting('approval_policy', 'never'),
        // A login shell would replace the caller's PATH with the system's.
        ...setting('allow_login_shell', false),
        ...(policy ? setting('shell_environment_policy', policy) : []),
        ...setting('skills.config', withoutMentionedSkills(preface + request.prompt)),
        ...sandboxFlags(request, config),
        ...(readOnly ? readOnlyFlags(request, config) : noteFlags(request)),
        ...roleFlags(request),
        ...(profile.model ? ['-m', profile.model] : []),
        ...profile.args,
        ...(resume ? ['resume', resume] : []),
        '-',
      ],
      env,
      preface,
    };
  },
  report,
  showsReply,
  progress,
  gauge: codexGauge,
  askMeter: askCodexMeter,
  steps,
};
