import type { Hearing } from '../task/notes';

export type Role = 'planner' | 'developer' | 'reviewer';

export const STOP_KINDS = [
  'finished',
  'usage_capped',
  'throttled',
  'outage',
  'billing',
  'auth',
  'budget',
  /** Like the three above, it is for a person to fix. */
  'sandbox_unavailable',
  'conversation_lost',
  /** layby stopped it, for a pause, its hours, the meter or a budget. */
  'held',
  'interrupted',
  'failed',
] as const;
export type StopKind = (typeof STOP_KINDS)[number];

/** Why an agent's process ended. */
export interface Stop {
  stop: StopKind;
  /** When a cap resets (ISO 8601), if the CLI said. It may already be past. */
  until: string | null;
  window: string | null;
  reason: string;
}

export interface Finding {
  file?: string;
  line?: number;
  blocking: boolean;
  text: string;
}

export interface Review {
  verdict: 'approved' | 'changes_requested' | 'needs_human';
  summary: string;
  findings: Finding[];
}

export interface Tokens {
  input_tokens: number;
  output_tokens: number;
  cost_usd: number;
}

/** How full an account's usage window was, where the CLI reports it. */
export interface WindowUsage {
  percent: number;
  until: string | null;
  window: string | null;
}

/** What layby keeps of one run. It goes into history, so every text in it is clipped. */
export interface RunReport extends Stop {
  /** The conversation to resume; absent when the run left none. */
  conversation?: string;
  /** The agent's final message: a developer's summary or a planner's plan. */
  summary: string;
  /** A reviewer's answer, only if it was valid. */
  review?: Review;
  /** What was wrong with it otherwise. */
  reviewProblem?: string;
  /** The reads, writes and commands that the CLI refused the agent. */
  denied?: string[];
  /** The notes from `task say` that it was given. */
  heard?: Hearing[];
  exitCode?: number;
  tokens?: Tokens;
  /** Which of `tokens` count the whole conversation and not this run alone. */
  cumulative?: (keyof Tokens)[];
  /** The fullest window. A task gets it only from a run that an earlier layby started. */
  windowUse?: WindowUsage;
  /** Set when a window is past the profile's `pause_at`: the cap that keeps the rest of it for the user. */
  reserve?: Omit<Stop, 'stop'>;
  /** Set when the run went on paid overage: the cap that would have stopped it otherwise. */
  overage?: Stop;
}

export const RUNTIME_NAMES = ['claude', 'codex', 'cursor', 'command'] as const;

export type RuntimeName = (typeof RUNTIME_NAMES)[number];
