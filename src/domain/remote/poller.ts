import type { Fault } from './fault';
import { type Reading, type Repository, slugOf } from './readings';

/** What one poller reads: a repository on GitHub, or a workspace on Linear. */
export type PollSource = { service: 'github'; repository: Repository } | { service: 'linear'; workspace: string };

/** The latest poll result for one target. */
export interface PollResult {
  /** When the poll that brought it began. */
  seq: number;
  digest: string;
  /** Absent until a poll has succeeded. */
  reading?: Reading;
  /** Set while the source cannot be read; `reading` is then the last successful one. */
  stale?: Fault;
}

export interface Poller {
  host: string;
  source: PollSource;
  parts: Record<string, PollResult>;
}

/** One thing to follow, and the saved environment whose login may read it. */
export interface PollTarget {
  source: PollSource;
  target: string;
  env: string;
}

export const pollerId = (host: string, source: PollSource): string =>
  `${host}/${source.service === 'github' ? slugOf(source.repository) : `linear/${source.workspace}`}`;

/** An issue's address is `https://linear.app/WORKSPACE/issue/KEY`. */
export const linearSourceOf = (url: string): PollSource => ({ service: 'linear', workspace: url.split('/')[3] ?? '' });

/**
 * Each request adds one interval of pause, which bounds the hourly cost however much is watched. The pause owed for a
 * burst, such as many failed checks to read, is spread over several polls, so that no single pause is long.
 */
export function nextPollPause(owed: number, targets: number): { intervals: number; owed: number } {
  const intervals = Math.max(1, Math.min(owed, 6 + Math.ceil(targets / 25)));
  return { intervals, owed: Math.max(0, owed - intervals) };
}
