// What a task records in its timeline.

import type { Review, Role, StopKind } from '../agent/agent';
import type { IssueProgress } from '../remote/issue';
import type { BaseCheck } from './activity-inputs';
import type { Cause } from './causes';
import type { Acceptance, ActionType, Choice } from './task';

interface Swap {
  role: 'developer' | 'reviewer';
  from: string;
  to: string;
}

type Details =
  | { type: 'added' | 'parked' | 'done' | 'closed' | 'unblocked' | 'changes_requested' }
  | { type: 'cleanup_failed' | 'work_not_committed' | 'pr_left_open' }
  | { type: 'reopened'; request: string }
  | { type: 'edited' | 'snapshot_refrozen'; fields: string[] }
  /** The fields of the first change are repeated at the top level. */
  | ({ type: 'reassigned'; changes: Swap[] } & Partial<Swap>)
  | { type: 'resumed' | 'resolved'; choice?: Choice }
  | { type: 'escalated' | 'withdrawn'; action: ActionType; cause?: Cause }
  | { type: 'accepted'; what: Acceptance['what'] }
  | { type: 'check_flaky' | 'base_merged' }
  | { type: 'base_checked'; result: BaseCheck['result'] }
  | { type: 'files_left_out'; paths: string[] }
  | { type: 'hook_refused'; hook: string }
  | { type: 'attached' | 'detached' }
  | { type: 'said'; number: number }
  | { type: 'heard'; number: number; role: Role }
  | { type: 'retrying'; retry: number }
  | { type: 'run_started'; role: Role; profile: string; round: number; resumed?: true; fallback_for?: string }
  | { type: 'run_ended'; role: Role; profile: string; stop: StopKind; until?: string }
  /** `reason` lists what the agent's CLI refused it. */
  | { type: 'denied'; role: Role }
  | { type: 'yielded'; wait_id?: string; question_id?: string }
  | { type: `${'install' | 'setup' | 'check'}_${'passed' | 'failed'}`; round: number }
  | { type: 'reviewed'; round: number; verdict: Review['verdict']; findings: number }
  | { type: 'issue_not_updated'; progress: IssueProgress }
  | { type: 'conflict' | 'caught_up'; head: string }
  | { type: 'base_changed'; from: string; to: string }
  | { type: 'landing'; base: string; request: string }
  | { type: 'landing_failed'; repair: number }
  | { type: 'landed'; base: string; commit: string }
  | { type: 'not_landed' | 'branch_kept' }
  | { type: 'pr_opened' | 'pr_updated'; pr: number; head: string }
  | { type: 'pr_merged' | 'pr_closed'; pr?: number }
  | { type: 'ci_failed'; head: string | null; repair: number };

/** Any event may say who caused it, and why. */
export type NewEvent = Details & { by?: string; reason?: string; note?: string };

export type TaskEvent = NewEvent & { at: string };
