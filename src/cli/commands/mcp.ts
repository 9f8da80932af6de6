import { type Command, InvalidArgumentError } from 'commander';
import { callTool } from '../../client/call-tool';
import { LaybyError, messageOf } from '../../domain/errors';
import { setFields } from '../../domain/set-fields';
import { DAY, parseDuration, SECOND } from '../../domain/time';
import { refuseInsideTask } from '../../home/inside-task';
import type { Installed } from '../../mcp/install';
import { action } from '../action';
import { giveUp } from '../give-up';
import { next, paint, table } from '../terminal';

/** The official SDK, and so most clients, wait a minute for a tool. */
const DEFAULT_PATIENCE_MS = 50 * SECOND;

function parsePatience(text: string): number {
  const ms = parseDuration(text);
  if (ms && ms <= 3 * DAY) return ms;
  throw new InvalidArgumentError('Give a duration from 1s to 72h.');
}

function parseArguments(text: string, tool: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new LaybyError('invalid', `--json-args is not JSON: ${messageOf(error)}.`, {
      recovery: `layby help ${tool}`,
    });
  }
}

function renderInstalled(clients: Installed[], dryRun: boolean): string {
  const rows = clients.map(({ client, result, path, reason }) => [
    client,
    dryRun ? `would be ${result}` : result,
    path + (reason ? paint('dim', ` (${reason})`) : ''),
  ]);
  const changed = !dryRun && clients.some(({ result }) => result !== 'left');
  return (
    table(rows) + (changed ? `\n${next('restart the client; "layby help agents" has a paragraph for AGENTS.md')}` : '')
  );
}

export function register(program: Command): void {
  const mcp = program
    .command('mcp')
    .description('serve every operation as an MCP tool, on standard input and output')
    .option(
      '--patience <duration>',
      'how long a call waits before it answers with a handle (default: 50s)',
      parsePatience,
    );
  action<{ patience?: number }>(mcp, async (_args, options) =>
    (await import('../../mcp/server')).serveMcp(options.patience ?? DEFAULT_PATIENCE_MS),
  );

  action<{ dryRun?: boolean }, [string[]]>(
    mcp
      .command('install [clients...]')
      .description(
        'add layby to claude, codex, cursor, vscode, claude-desktop or all (default: claude, and wherever it is)',
      )
      .option('--dry-run', 'say what would be written'),
    async ([names], { dryRun = false }) => {
      refuseInsideTask('mcp install');
      const clients = (await import('../../mcp/install')).install(names, dryRun);
      return { fields: { dry_run: dryRun, clients }, text: () => renderInstalled(clients, dryRun) };
    },
  );

  action<{ jsonArgs?: string }, [string[]]>(
    program
      .command('call <tool...>')
      .description('call a tool by name, as MCP would')
      .option('--json-args <json>', "the tool's arguments, as a JSON object"),
    async ([words], { jsonArgs = '{}' }) => {
      const [{ requireTool }, { waitFor }] = await Promise.all([
        import('../../operations/catalog'),
        import('../waiting'),
      ]);
      const tool = requireTool(words.join(' '));
      const input = parseArguments(jsonArgs, tool.name);
      const callState = { ...(input as object) };
      const fields = await waitFor(
        (callOptions) => {
          const onProgress: typeof callOptions.onProgress = (progress) => {
            setFields(callState, progress);
            callOptions.onProgress?.(progress);
          };
          return callTool(tool, input, { ...callOptions, onProgress });
        },
        { giveUp: (request) => giveUp(tool.operation, { ...callState, request }) },
      );
      return { fields, text: () => JSON.stringify(fields, null, 2) };
    },
  );
}
