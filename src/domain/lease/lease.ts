// A lease as users see it, and the state of its workflow.

import type { TicketRequest } from '../pool/ticket';
import type { ProcessId } from '../process';
import type { RequestVerdict } from '../requests';
import { MINUTE } from '../time';

export const DEFAULT_SLOT = 'default';
export const DEFAULT_LIMITS: LeaseLimits = { idleTtl: 30 * MINUTE, provision: 15 * MINUTE, reap: 5 * MINUTE };

export const PROVIDER_NAMES = ['command', 'compose', 'supabase'] as const;
export type ProviderName = (typeof PROVIDER_NAMES)[number];

export type LeaseStatus = 'queued' | 'provisioning' | 'active' | 'idle' | 'reaping' | 'reaped' | 'reap_failed';

/** What keeps a lease active. With no user left it is idle. */
export type LeaseUser =
  /** A `stack up`, until `stack done`. */
  | { kind: 'up' }
  /** Nobody waits for it; whoever asks for the slot next takes over. */
  | { kind: 'reserved' }
  /** The task whose `task.stack` it is. */
  | { kind: 'task' }
  /** A command, for as long as `ticket` holds the slot's turn in the pool with the id `pool`. */
  | { kind: 'run'; pool: string; ticket: string };

export type EndCause =
  | 'cancelled'
  | 'place_lost'
  | 'provision_failed'
  | 'provision_timeout'
  | 'unhealthy'
  | 'redefined'
  | 'preempted'
  | 'expired'
  | 'worktree_gone'
  | 'task_ended';

export interface LeaseEnd {
  cause: EndCause;
  /** A clause, as in "it was cancelled by ci". */
  reason: string;
}

export interface Lease {
  /** Also the id of its ticket in the pool. */
  id: string;
  /** The request that made it. */
  request?: string;
  stack: string;
  provider: ProviderName;
  slot: string;
  /** Identifies its host, worktree, owner, stack and slot together. Only one lease at a time has this key. */
  slot_key: string;
  owner: string;
  purpose?: string;
  /** The task inside which it was asked for; it ends with that task. */
  task?: string;
  /** The worktree that asked for it. */
  worktree: string;
  /** The host on which it runs, and the folder there in which its commands run. */
  host: string;
  dir: string;
  /** In a fleet: the host that asked for it, and what `--host` said. */
  origin?: string;
  placement?: string;
  pool: string;
  /** The pool that this name meant when the lease was made: its host's, or the fleet's. */
  pool_id: string;
  units: number;
  /** The name that labels its containers, volumes and networks. */
  project: string;
  ports: Record<string, number>;
  /** Changes when the stack's definition does. */
  digest: string;
  state: LeaseStatus;
  /** When it entered this state. */
  since: string;
  created_at: string;
  /** When the stack first came up. */
  ready_at: string | null;
  /** When it is reaped unless it is used or touched before. */
  expires_at: string | null;
  /** After the lease has ended: the users that lost it while it was active. */
  users: LeaseUser[];
  /** How many times it was reused from idle. */
  adoptions: number;
  ended: LeaseEnd | null;
  /** What the last teardown could not verify as removed. */
  leftovers: string[];
}

/** In milliseconds. */
export interface LeaseLimits {
  idleTtl: number;
  provision: number;
  /** After this, a `down` is killed. A short `--reap-timeout` only ends the wait for it. */
  reap: number;
}

export interface LeaseState {
  lease: Lease;
  /** The queue of the host on which its workflow and activities run. */
  taskQueue: string;
  limits: LeaseLimits;
  /** The options with which it joins the line. Cleared once it has joined. */
  joining?: { priority: TicketRequest['priority']; since?: number; waiter?: ProcessId; holdMs?: number };
  /** A pending move to another host's line. */
  moving?: LeaseRequests['move'];
  touchedAt: number;
  /** Whether anything may have been started for it. */
  granted: boolean;
  /** Teardowns that have ended without proof. */
  failedReaps: number;
  /** Someone has asked for a teardown that has not begun yet. */
  reapAsked: boolean;
  /** An operator has forced the release of its units without proof of teardown. */
  forced: boolean;
  verdicts: RequestVerdict[];
}

/** A lease's signals and what each carries. */
export interface LeaseRequests {
  use: { user: LeaseUser; digest: string; limits: Partial<LeaseLimits>; purpose?: string };
  /** With `reap`, the lease ends too, unless a task or another command uses it. */
  release: { user: LeaseUser; reap?: boolean; reapMs?: number };
  done: object;
  touch: object;
  resume: object;
  cancel: { end?: LeaseEnd; reapMs?: number; force?: boolean };
  /** Ends it only if it is idle. */
  preempt: object;
  /** Takes effect only while it is in line. */
  move: Pick<Lease, 'host' | 'dir' | 'pool_id'> & { joining: NonNullable<LeaseState['joining']> };
}

export const isEnding = ({ state }: Pick<Lease, 'state'>): boolean =>
  state === 'reaping' || state === 'reaped' || state === 'reap_failed';

export const isUsedBy = ({ users }: Lease, kind: LeaseUser['kind']): boolean =>
  users.some((user) => user.kind === kind);

export interface Load {
  memory_bytes: number;
  cpu_percent: number;
}

export interface StackUsage extends Load {
  processes: number;
  containers: number;
}
