import type { ProcessId } from '../process';

export const PRIORITIES = ['low', 'normal', 'high'] as const;
export type Priority = (typeof PRIORITIES)[number];

/** What someone asks of a pool. */
export interface TicketRequest {
  id: string;
  kind: 'run' | 'acquire' | 'lease' | 'agent' | 'claim';
  owner: string;
  host: string;
  units: number;
  /** `spare` is for tasks, and ranks below `low`. */
  priority: Priority | 'spare';
  purpose?: string;
  /** The lane that it requires. While that is taken, later tickets may pass it. */
  lane?: number;
  /** The grant lasts as long as this process does. */
  process?: ProcessId;
  /** Without a process, the grant lasts this long unless it is renewed. */
  maxAgeMs?: number;
  /** If this process dies in line, the place is held for `holdMs`. */
  waiter?: ProcessId;
  holdMs?: number;
  /** The workflow to nudge when the ticket is granted or removed. The ticket ends with that workflow. */
  workflow?: string;
  /** The ticket ends with this task. */
  task?: string;
  /** Its waiter left on purpose (`--no-wait`, a yield); the owner takes it up again, granted or not. */
  unattended?: boolean;
  /** What is blocked while its caller waits, as ids from `nodeId`. */
  within?: string[];
  /** It is for a script that has begun, and may hold a lock, so a pause does not hold it back. */
  underWay?: boolean;
  /** When it counts as having arrived; now by default. */
  since?: number;
}

export type TicketStanding =
  | { state: 'waiting' }
  | { state: 'held'; until: number }
  | { state: 'granted'; at: number; lane: number; expires?: number };

export interface Ticket extends TicketRequest {
  since: number;
  /** The arrival time, adjusted for priority. The line is sorted by this, then by `serial`. */
  rank: number;
  serial: number;
  standing: TicketStanding;
}

export type Amendment = Partial<
  Pick<
    TicketRequest,
    'kind' | 'process' | 'waiter' | 'task' | 'workflow' | 'unattended' | 'maxAgeMs' | 'holdMs' | 'within'
  >
>;

/** Every command is idempotent. */
export type PoolCommand =
  /** Joins the line, or resumes this ticket if it is held. `takeUp` first looks for a place that the owner left. */
  | { do: 'join'; ticket: TicketRequest; takeUp?: boolean }
  /** `evenIfGranted` is for a waiter that was never notified of its grant. */
  | { do: 'hold'; id: string; forMs: number; evenIfGranted?: true }
  | { do: 'resume'; id: string }
  /** Changes what a ticket is tied to, and renews its expiry. `unset` exists because JSON drops undefined. */
  | { do: 'amend'; id: string; set?: Amendment; unset?: (keyof Amendment)[] }
  | { do: 'leave'; id: string; why: string };

export interface PoolSettings {
  capacity: number;
  /** The head start of one level of priority, and so the longest that a lower level can be overtaken. */
  ageingMs: number;
  /** Hosts whose places are skipped: all of a silent host's, and a draining host's for stacks and agents. */
  silent?: string[];
  draining?: string[];
  /** No agent slot is granted. */
  paused?: true;
}

export type PoolChange = { put: Ticket } | { gone: string; why: string };

export interface PoolSnapshot {
  settings: PoolSettings;
  serial: number;
  tickets: Ticket[];
  /** Why the latest tickets left. */
  gone: [id: string, why: string][];
}
