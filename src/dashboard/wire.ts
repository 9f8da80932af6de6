// What the dashboard's page and its server agree on.
import type { Health } from '../domain/health';
import type { TaskRow } from '../domain/task/task';
import type { OperationName } from '../operations';

/** The operations that the page may call. */
export const PAGE_OPERATIONS = [
  'inbox',
  'answer',
  'task add',
  'task show',
  'task logs',
  'task diff',
  'task cancel',
  'task park',
  'task edit',
  'task swap',
  'task resume',
  'task resolve',
  'task reopen',
  'account list',
  'account clear',
  'report',
  'lock list',
  'lock cancel',
  'lock clear',
  'stack list',
  'stack resume',
  'stack cancel',
  'wait list',
  'wait cancel',
  'host list',
  'host drain',
  'ui',
] as const satisfies OperationName[];
export type PageOperation = (typeof PAGE_OPERATIONS)[number];

export interface PageRequest {
  operation: PageOperation;
  input: unknown;
  /** The same when the call is repeated. */
  request: string;
  /** The repository of a new task. */
  cwd?: string;
}

/** Sent only in the feed's first line. */
export interface Welcome {
  build: string;
  host: string;
  /** The daemon's clock, which countdowns follow. */
  now: number;
  /** The repository in which `layby dashboard` was typed. */
  repo?: string;
}

/** A line of the feed. The first has every task; later ones have what changed. */
export interface PageUpdate {
  welcome?: Welcome;
  tasks: TaskRow[];
  /** The ids of pruned tasks. */
  gone: string[];
  /** The kinds and workflow ids that changed. */
  topics: string[];
  health?: Health;
}

/** The longest gap between two lines of the feed, so that a page can tell a frozen daemon from an idle one. */
export const HEARTBEAT_MS = 10_000;
