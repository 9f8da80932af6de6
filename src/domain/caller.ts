import type { Env } from './process';

/** Who calls. It stays the same when a call is repeated after a lost connection. */
export interface Caller {
  /** Random, in lower case. Ids are made from it, so that a repeated call finds what the first one made. */
  request: string;
  cwd: string;
  env: Env;
  pid: number;
  /** On Linux, the caller's pid namespace. An agent's sandbox has its own. */
  pidSpace?: string;
  /** When the call was first made; its timeout counts from here. */
  startedAt: number;
  /** The periods during which the caller could not connect. */
  outages: Outage[];
  /** Set by the CLI, whose `env` is that of a shell. A program's or a page's may lack what a build needs. */
  typed?: boolean;
  /** Set when another host forwards the call; `cwd` and `pid` then mean nothing. */
  from?: { host: string; by: string };
}

/** A progress update for a waiting caller. */
export interface Progress {
  /** One line for a person. */
  text?: string;
  /** A line that stays on the terminal, whereas each `text` replaces the previous one. */
  notice?: string;
  /** The wait has entered a step that its timeout does not cover, and which may take this long. */
  patience_ms?: number;
  [field: string]: unknown;
}

/** A time during which the daemon or Temporal could not be reached. */
export interface Outage {
  source: 'daemon' | 'temporal';
  from: string;
  to?: string;
}

export interface Incident {
  outages: Outage[];
}
