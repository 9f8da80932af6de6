// A wait as it is stored, and the rule for when it is over.
import type { Failure } from '../errors';
import { HOUR, LONG_WAIT_MS } from '../time';

export const DEFAULT_TIMEOUT_MS = 24 * HOUR;
export const SHORTEST_TIMEOUT_MS = 2 * HOUR;
export const LONGEST_TIMEOUT_MS = LONG_WAIT_MS;
export const KEEP_RESULT_MS = LONG_WAIT_MS;
export const MAX_CONDITIONS = 32;

/** A point in the feed and in time. Sources that have no place in the feed, such as reviews, go by the time. */
export interface Cursor {
  seq: number;
  at: number;
}

export const formatCursor = ({ seq, at }: Cursor): string => `${seq}-${at}`;

export function parseCursor(text: string): Cursor | undefined {
  const [, seq, at] = /^(\d{1,15})-(\d{1,15})$/.exec(text) ?? [];
  return seq === undefined ? undefined : { seq: Number(seq), at: Number(at) };
}

export interface ResolvedCondition {
  /** As it was typed. */
  text: string;
  kind: string;
  args: unknown;
}

/** A condition's details in a receipt. `log` is a path; the end of that file is added for the reader. */
export type ConditionFacts = Record<string, unknown>;

export interface Match {
  /** Which of the wait's conditions. */
  index: number;
  at: string;
  facts: ConditionFacts;
  /** The message's sequence number in the feed, if a message matched. */
  seq?: number;
  /** The time of the review or the change that matched. */
  time?: number;
}

export type WaitEnding = { at: string; cursor: Cursor } & (
  | { state: 'matched' | 'timed_out' }
  | { state: 'failed' | 'cancelled'; failure: Failure }
);

/** The matches so far and, once there is one, the end. */
export interface WaitEvaluation {
  matched: Match[];
  ending: WaitEnding | null;
}

export interface Wait extends WaitEvaluation {
  id: string;
  /** The request that made it. */
  request?: string;
  host: string;
  owner: string;
  /** Equal for waits of one owner on the same conditions. */
  key: string;
  conditions: ResolvedCondition[];
  all: boolean;
  since: Cursor;
  /** The cursor that the caller gave, if any. */
  given_cursor?: string;
  created_at: string;
  deadline: string;
  heartbeat: boolean;
  short_timeout_reason?: string;
  /** How long a result that nobody has fetched is kept; `KEEP_RESULT_MS` if absent. */
  keepMs?: number;
  /** The wait ends with this task. */
  task?: string;
  /** The task waits for it in place of a process. */
  yields: boolean;
  /** The request ids of the calls that have waited on it, so that each finds it again after an outage. */
  requests: string[];
  /** Whether a condition holds something, such as a place in a line, and whether that has been taken yet. */
  holds: 'nothing' | 'taking' | 'taken';
  /** The times at which it must be evaluated again, soonest first, and the last of them that has fired. */
  alarms: number[];
  lastAlarmAt: number;
  /** Whether it has an ending, as a field that a watch can test. */
  over: boolean;
}

/** The signals of a wait's workflow. */
export const WAIT = {
  judged: 'judged',
  attached: 'attached',
  collected: 'collected',
  cancelled: 'cancelled',
  heartbeat: 'heartbeat',
} as const;

/** The matches that end a wait, if those found so far do. */
export function decidingMatches(
  { all, conditions }: Pick<Wait, 'all' | 'conditions'>,
  found: Match[],
): Match[] | undefined {
  const matches = found.toSorted((a, b) => a.index - b.index);
  if (all) return matches.length === conditions.length ? matches : undefined;
  // Only the oldest message may win, or the cursor would skip one that was never reported.
  const oldest = Math.min(...matches.map(({ seq }) => seq ?? Number.POSITIVE_INFINITY));
  const first = matches.find(({ seq = oldest }) => seq === oldest);
  // For the same reason, all time-based matches win together.
  return first && (first.time === undefined ? [first] : matches.filter(({ time }) => time !== undefined));
}

export const describeWait = ({ conditions, all }: Pick<Wait, 'conditions' | 'all'>): string =>
  conditions.map(({ text }) => text).join(all ? ' and ' : ' or ');

export type MatchReport = { condition: string; kind: string; at: string; log?: string } & ConditionFacts;

export const reportMatches = ({ conditions }: Pick<Wait, 'conditions'>, matched: Match[]): MatchReport[] =>
  matched.map(({ index, at, facts }) => {
    const { text, kind } = conditions[index] as ResolvedCondition;
    return { condition: text, kind, at, ...facts };
  });

/** A wait as `wait list` shows it. */
export interface WaitRow
  extends Pick<
    Wait,
    'id' | 'host' | 'owner' | 'task' | 'created_at' | 'deadline' | 'heartbeat' | 'short_timeout_reason'
  > {
  conditions: string[];
  mode: 'any' | 'all';
  /** Anything but `waiting` is a result that its owner has yet to fetch. */
  state: 'waiting' | WaitEnding['state'];
  /** Whether a process or a task waits on it now. */
  attended: boolean;
}
