import { join } from 'node:path';
import { writeJson } from '../../../system/files';
import { type LoginVariables, loginEnv } from '../login';
import { REVIEW_JSON_SCHEMA } from '../output/review';
import type { RunRequest, Runtime } from '../runtime';
import { claudeSandbox, preludeEnv, removePlaceholders } from '../sandbox/claude';
import { report, showsReply, steps } from './claude-output';

const LOGIN: LoginVariables = {
  dir: 'CLAUDE_CONFIG_DIR',
  tokens: ['CLAUDE_CODE_OAUTH_TOKEN'],
  status: ['auth', 'status'],
  signIn: ['auth', 'login'],
  payPerUse: /^(?:ANTHROPIC_(?:API_KEY|AUTH_TOKEN)|CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|ANTHROPIC_AWS))$/,
};

// No settings files: hooks that the developer wrote into the worktree would run inside the reviewer.
const READ_ONLY = [
  '--permission-mode',
  'dontAsk',
  '--tools',
  'Read,Grep,Glob,Bash',
  '--setting-sources',
  '',
  '--strict-mcp-config',
];

function settingsFile(request: RunRequest): string {
  const { role, dir, secrets } = request;
  const file = join(dir, 'settings.json');
  // The sandbox confines only commands, not the CLI's own tools. In a rule, an absolute path starts with `//`.
  const deny = [...secrets.map((path) => `Read(/${path})`), 'Bash(gh pr merge:*)'];
  writeJson(file, { permissions: { deny }, ...(role === 'developer' && { sandbox: claudeSandbox(request) }) });
  return file;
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

export const claude: Runtime = {
  bin: 'claude',
  login: LOGIN,
  async command(request) {
    const { bin, profile, resume, role } = request;
    // layby handles retries: otherwise the CLI retries for minutes while it holds an agent slot.
    const { CLAUDE_CODE_RETRY_WATCHDOG: _, ...env } = loginEnv(request, LOGIN);
    return {
      argv: [
        bin,
        ...['-p', '--output-format', 'stream-json', '--verbose', '--settings', settingsFile(request)],
        ...roleFlags(request),
        ...(profile.model ? ['--model', profile.model] : []),
        ...(resume ? ['--resume', resume] : []),
        ...profile.args,
      ],
      env: {
        ...env,
        ...(role === 'developer' ? preludeEnv(request) : {}),
        CLAUDE_CODE_MAX_RETRIES: '2',
        CLAUDE_CODE_STARTUP_FAILURE_RESULTS: '1',
      },
    };
  },
  report,
  cleanUp: removePlaceholders,
  showsReply,
  steps,
};
