import type { Account } from './agent/account';
import type { Host } from './fleet/host';
import type { Line } from './landing/line';
import type { Lease } from './lease/lease';
import type { Intake, Schedule } from './orders/order';
import type { Run } from './recorded-run';
import type { Poller, PollTarget } from './remote/poller';
import type { Task } from './task/task';
import type { FeedHead } from './wait/feed';
import type { Question } from './wait/question';
import type { Wait } from './wait/wait';

/**
 * The record that each kind of workflow publishes. The kind is also the workflow's type, and `kind/id` its id.
 * A record is kept in the workflow's memo and mirrored in the daemon's view.
 */
export interface Records {
  task: Task;
  account: Account;
  wait: Wait;
  feed: FeedHead;
  question: Question;
  run: Run;
  poller: Poller;
  host: Host;
  lease: Lease;
  schedule: Schedule;
  intake: Intake;
  landing: Line;
}

export type Kind = keyof Records;

/** A workflow's request to be signalled once another workflow's record matches. */
export interface Watch {
  id: string;
  /** The watched workflow's id. */
  target: string;
  /** Matches when each named field has one of the listed values. */
  where?: Record<string, readonly unknown[]>;
  /** Matches only a record newer than this one. */
  afterSeq?: number;
  /** For a poller: the target to poll. Only that target's result is matched and sent. */
  subject?: PollTarget;
}

export const WATCH_MATCHED = 'watchMatched';

export interface WatchMatch {
  watch: string;
  seq: number;
  value: object;
}

/** The memo entry `record`. Large fields have their own entries, `field.<name>`, written only when they change. */
export interface RecordMemo {
  /** Rises with each change, across runs too. */
  seq: number;
  value: object;
  watches?: Watch[];
}

export const FIELD_PREFIX = 'field.';

export const workflowIdOf = (kind: Kind | 'pool', id: string): string => `${kind}/${id}`;

export function splitWorkflowId(workflowId: string): { kind: string; id: string } {
  const slash = workflowId.indexOf('/');
  return { kind: workflowId.slice(0, slash), id: workflowId.slice(slash + 1) };
}

/** The part of a record that a watch is about, if it is there. */
export function watchedPart({ subject }: Watch, record: { seq: number; value: object }): typeof record | undefined {
  if (!subject) return record;
  const value = (record.value as Poller).parts[subject.target];
  return value && { seq: value.seq, value };
}

export const matches = ({ where = {}, afterSeq = -1 }: Watch, seq: number, value: object): boolean =>
  seq > afterSeq &&
  Object.entries(where).every(([field, allowed]) => allowed.includes((value as Record<string, unknown>)[field]));

/** Keyword search attributes, for filtering in the Temporal UI. They are stored unencrypted. */
export const SEARCH_ATTRIBUTES = { status: 'LaybyStatus', waiting: 'LaybyWaiting', host: 'LaybyHost' } as const;

/** An id as it may be typed: in any case, or a task's as the name of its branch. */
export function idIn(kind: Kind, typed: string): string {
  const text = typed.trim().toLowerCase();
  return kind === 'task' ? text.replace(/^(?:refs\/heads\/)?layby\//, '') : text;
}
