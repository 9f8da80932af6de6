import type { Profile } from '../../config/profile';
import type { Role, RunReport, WindowUsage } from '../../domain/agent/agent';
import type { Env } from '../../domain/process';
import type { Reading } from '../../domain/quota/meter';
import type { LoginVariables } from './login';

export interface RunRequest {
  role: Role;
  profile: Profile;
  /** The absolute path of the profile's program. */
  bin: string;
  cwd: string;
  /** The run's private folder in the home, for any file that the CLI needs. */
  dir: string;
  /** What goes to its standard input, after any preface. */
  prompt: string;
  /** The conversation to resume; absent for a new one. */
  resume?: string;
  /** The caller's environment with layby's own variables. The profile's `env` is added after the runtime's changes. */
  env: Env;
  /** The most that the run may cost, in US dollars, for a runtime that `takesAllowance`. */
  allowance?: number;
  /** The user's checkout. */
  repo: string;
  /** Where the task's branch started. A planner or reviewer takes the repository's rules from there. */
  baseCommit: string;
  /** The names in `env` that reach the task's stack. */
  stackVariables?: string[];
  /** The repository's shared git folder. */
  gitDir: string;
  /** The paths that the agent must not read. */
  secrets: string[];
  /** Its files list the loopback ports of the task's stacks, which the agent must reach. They change during a run. */
  portsDir: string;
  /** Holds the task's attachments, if it has any. The agent must be able to read them, and not to change them. */
  attachmentsDir?: string;
  /** How to start layby's MCP server for this agent, and the milliseconds to allow each call. */
  mcp: { command: string; args: string[]; env: Env; timeout?: number };
}

/** What decides how a CLI is signed in. */
export type LoginRequest = Pick<RunRequest, 'env' | 'profile'>;

/** A run's saved output. The files may be huge, truncated or missing. */
export interface SavedRun {
  stdout: string;
  stderr?: string;
  /** Null when unknown: the process was killed, or `agent explain` was given no exit code. */
  exitCode: number | null;
  now: number;
  /** The time zone for times that give none. */
  zone?: string;
  /** Absent for `agent explain`. */
  live?: { role: Role; dir: string; env: Env; allowance?: number };
}

export interface AgentCommand {
  argv: string[];
  env: Env;
  /** Text that goes ahead of a new conversation's prompt. */
  preface?: string;
}

/** What one line of output says of a run that is under way. */
export interface Progress {
  /** `ended`: this is the final result, unless a later line shows that the turn `goes_on`. */
  turn?: 'goes_on' | 'ended';
  /** The ids of tool calls. */
  started?: string[];
  completed?: string[];
}

/** What a run has used so far, as far as its CLI has told. */
export interface RunUse extends Pick<RunReport, 'tokens' | 'cumulative'> {
  readings: Reading[];
  /** A tool call has begun that the output may not show yet. */
  hasOpenCall?: boolean;
}

/** Follows one run. It is cheap to call often. `isLast`: the run has ended, so nothing may be put off. */
export type Gauge = (isLast?: boolean) => Promise<RunUse>;

/** One agent CLI. The prompt always goes to its standard input. */
export interface Runtime {
  /** The program to look for on `PATH`. */
  bin?: string;
  login?: LoginVariables;
  /** Throws if the CLI would have a gateway's address and not its key. `command` calls it too. */
  requireGatewayKey?(request: LoginRequest): void;
  /** `command` changes a reviewer's checkout, so a planner gets that one too, and not the task's worktree. */
  changesCheckout?: boolean;
  command(request: RunRequest): Promise<AgentCommand>;
  report(run: SavedRun): Promise<RunReport>;
  /** Removes what the CLI itself may have left in the worktree, before the work is committed. */
  cleanUp?(cwd: string): void;
  /** Whether this line of output shows that the model answered, which proves that the account is not capped. */
  showsReply(line: string): boolean;
  /** Absent if the output has no known format. */
  progress?(line: string): Progress;
  /** Absent if it reports no usage. `env` is the environment that the CLI has. */
  gauge?(dir: string, env: Env): Gauge;
  /** Reads the account's windows with no model turn, if the CLI can. */
  askMeter?(bin: string, env: Env): Promise<WindowUsage[]>;
  /** Whether the CLI can be told to stop by itself at a cost. */
  takesAllowance?: boolean;
  /** One line of output as steps that a person can read; none for a line of no interest. */
  steps(line: string): string[];
}
