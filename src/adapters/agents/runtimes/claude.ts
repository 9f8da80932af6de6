import { join } from 'node:path';
import type { Env } from '../../../domain/process';
import { writeAtomic, writeJson } from '../../../system/files';
import { refuseKeylessGateway } from '../gateway';
import { type LoginVariables, loginEnv } from '../login';
import { claudeNoteHooks } from '../note-hooks';
import { REVIEW_JSON_SCHEMA } from '../output/review';
import type { LoginRequest, RunRequest, Runtime } from '../runtime';
import { claudeSandbox, preludeEnv, removePlaceholders } from '../sandbox/claude';
import { realPathOf } from '../sandbox/real-path';
import { addressesWithoutKey, claudeInstructions, type ReadOnlySettings, readOnlySettings } from '../settings/claude';
import { renderInstructions } from '../settings/instructions';
import { claudeGauge } from './claude-gauge';
import { progress, report, showsReply, steps } from './claude-output';

const LOGIN: LoginVariables = {
  dir: 'CLAUDE_CONFIG_DIR',
  tokens: ['CLAUDE_CODE_OAUTH_TOKEN'],
  status: ['auth', 'status'],
  signIn: ['auth', 'login'],
  payPerUse: /^(?:ANTHROPIC_(?:API_KEY|AUTH_TOKEN)|CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|ANTHROPIC_AWS))$/,
};

// No settings files: the branch's would run its hooks, and the user's allow rules would let the agent write.
const READ_ONLY = [
  '--permission-mode',
  'dontAsk',
  '--tools',
  'Read,Grep,Glob,Bash',
  '--setting-sources',
  '',
  '--strict-mcp-config',
];

/** An additional folder is open to commands as well, but a developer could also edit it. */
function attachmentRules({ role, attachmentsDir }: RunRequest): object {
  if (!attachmentsDir) return {};
  const folders = [...new Set([attachmentsDir, realPathOf(attachmentsDir)])];
  return role === 'developer'
    ? { allow: folders.map((folder) => `Read(/${folder}/**)`) }
    : { additionalDirectories: folders };
}

function settingsFile(request: RunRequest, readOnly: ReadOnlySettings | undefined): string {
  const { dir, secrets } = request;
  const file = join(dir, 'settings.json');
  // The sandbox confines only commands, not the CLI's own tools. In a rule, an absolute path starts with `//`.
  const deny = [...secrets.map((path) => `Read(/${path})`), 'Bash(gh pr merge:*)', ...(readOnly?.deny ?? [])];
  writeJson(file, {
    ...(readOnly ? readOnly.settings : { sandbox: claudeSandbox(request), hooks: claudeNoteHooks(dir) }),
    permissions: { deny, ...attachmentRules(request) },
  });
  return file;
}

/** Not in the prompt, where claude would point the model at the branch's copy of each `@path`. */
async function instructionFlags(request: RunRequest, env: Env): Promise<string[]> {
  const [file, text] = [
    join(request.dir, 'instructions.md'),
    renderInstructions(await claudeInstructions(request, env)),
  ];
  if (!text) return [];
  writeAtomic(file, text);
  return ['--append-system-prompt-file', file];
}

function roleFlags(request: RunRequest): string[] {
  const { role, dir, mcp } = request;
  if (role === 'reviewer') return [...READ_ONLY, '--json-schema', REVIEW_JSON_SCHEMA];
  const servers = join(dir, 'mcp.json');
  writeJson(servers, { mcpServers: { layby: mcp } });
  if (role === 'planner') return [...READ_ONLY, '--mcp-config', servers, '--allowedTools', 'mcp__layby'];
  return [
    ...['--permission-mode', 'acceptEdits', '--mcp-config', servers],
    // Work done in another worktree would never reach the task's branch.
    ...['--allowedTools', 'Bash,WebFetch,WebSearch,mcp__layby', '--disallowedTools', 'EnterWorktree'],
  ];
}

function requireGatewayKey(request: LoginRequest): void {
  const cliEnv = { ...loginEnv(request, LOGIN), ...request.profile.env };
  refuseKeylessGateway(request, LOGIN, addressesWithoutKey(request, cliEnv));
}

/** The last of these flags counts, so it is left out if the profile has a lower one. */
function allowanceFlags({ allowance, profile }: RunRequest): string[] {
  const own = Number(/--max-budget-usd[= ](\S+)/.exec(profile.args.join(' '))?.[1]);
  return allowance === undefined || own < allowance ? [] : ['--max-budget-usd', String(allowance)];
}

export const claude: Runtime = {
  bin: 'claude',
  login: LOGIN,
  requireGatewayKey,
  async command(request) {
    const { bin, profile, resume, role } = request;
    requireGatewayKey(request);
    const signedIn = loginEnv(request, LOGIN);
    const cliEnv = { ...signedIn, ...profile.env };
    const readOnly = role === 'developer' ? undefined : await readOnlySettings(request, cliEnv);
    // layby handles retries: otherwise the CLI retries for minutes while it holds an agent slot.
    const { CLAUDE_CODE_RETRY_WATCHDOG: _, ...env } = { ...signedIn, ...readOnly?.env };
    return {
      argv: [
        bin,
        ...['-p', '--output-format', 'stream-json', '--verbose', '--settings', settingsFile(request, readOnly)],
        ...roleFlags(request),
        ...(readOnly ? await instructionFlags(request, cliEnv) : []),
        ...(profile.model ? ['--model', profile.model] : []),
        ...(resume ? ['--resume', resume] : []),
        ...profile.args,
        ...allowanceFlags(request),
      ],
      env: {
        ...env,
        ...(role === 'developer' ? preludeEnv(request) : {}),
        // Otherwise `@path` in an issue or a log sends that file to the model, from anywhere on the machine.
        CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1',
        CLAUDE_CODE_MAX_RETRIES: '2',
        CLAUDE_CODE_STARTUP_FAILURE_RESULTS: '1',
      },
    };
  },
  report,
  cleanUp: removePlaceholders,
  showsReply,
  progress,
  gauge: claudeGauge,
  takesAllowance: true,
  steps,
};
