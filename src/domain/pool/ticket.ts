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
  priority: Priority;
  purpose?: string;
  /** The only lane that will do. While that is taken, those behind pass it. */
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
  /** What stands still while its caller waits, as ids of `nodeOf`. */
  within?: string[];
  /** When it counts as having arrived; now by default. */
  since?: number;
}

export type TicketStanding =
  | { state: 'waiting' }
  | { state: 'held'; until: number }
  | { state: 'granted'; at: number; lane: number; expires?: number };

export interface Ticket extends TicketRequest {
  since: number;
  /** Arrival moved by priority: the line is sorted by this, then by `serial`. */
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

/** Each can be applied twice with the effect of once. */
export type PoolCommand =
  /** Joins the line, or wakes this ticket if it is held. `takeUp` first looks for a place that the owner left. */
  | { do: 'join'; ticket: TicketRequest; takeUp?: boolean }
  /** `evenIfGranted` is for a waiter that never heard of its grant. */
  | { do: 'hold'; id: string; forMs: number; evenIfGranted?: true }
  | { do: 'resume'; id: string }
  /** Changes whom a ticket follows, and renews its age. `unset` exists because JSON drops undefined. */
  | { do: 'amend'; id: string; set?: Amendment; unset?: (keyof Amendment)[] }
  | { do: 'leave'; id: string; why: string };

export interface PoolSettings {
  capacity: number;
  /** The head start of one level of priority, and so the longest that a lower level can be overtaken. */
  ageingMs: number;
  /** Hosts whose places are passed over: all of a silent one's, and a draining one's for stacks and agents. */
  silent?: string[];
  draining?: string[];
}

export type PoolChange = { put: Ticket } | { gone: string; why: string };

export interface PoolSnapshot {
  settings: PoolSettings;
  serial: number;
  tickets: Ticket[];
  /** Why the latest tickets left. */
  gone: [id: string, why: string][];
}
