import { homedir } from 'node:os';
import { join } from 'node:path';
import { HOUR } from '../../domain/time';
import { configFolder } from '../../system/paths';
import { type Format, json, toml } from './formats';

/** A program that can use MCP servers, and how they are configured in its settings. */
export interface Client {
  /** `root` is the repository, or else the current directory. */
  file(root: string): string;
  format: Format;
  /** The settings key that holds the servers. */
  key: string;
  /** Further fields of a new entry. */
  fields?: object;
  /** Further arguments of `layby mcp`. */
  flags?: string[];
  /** The client gives a server only the variables that its entry lists in `env_vars`. */
  listsVariables?: boolean;
}

// Each handle costs the agent a model turn, so a client whose timeout can be raised gets at most one per day.
const LONG_PATIENCE_FLAGS = ['--patience', '24h'];
const TIMEOUT_MS = 25 * HOUR;

const applicationData = (): string =>
  process.platform === 'darwin' ? join(homedir(), 'Library/Application Support') : configFolder();

export const clients: Record<string, Client> = {
  claude: {
    file: (root) => join(root, '.mcp.json'),
    format: json,
    key: 'mcpServers',
    fields: { type: 'stdio', timeout: TIMEOUT_MS },
    flags: LONG_PATIENCE_FLAGS,
  },
  codex: {
    file: () => join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'config.toml'),
    format: toml,
    key: 'mcp_servers',
    fields: { tool_timeout_sec: TIMEOUT_MS / 1000 },
    listsVariables: true,
    flags: LONG_PATIENCE_FLAGS,
  },
  cursor: { file: (root) => join(root, '.cursor/mcp.json'), format: json, key: 'mcpServers' },
  vscode: { file: (root) => join(root, '.vscode/mcp.json'), format: json, key: 'servers', fields: { type: 'stdio' } },
  'claude-desktop': {
    file: () => join(applicationData(), 'Claude/claude_desktop_config.json'),
    format: json,
    key: 'mcpServers',
  },
};
