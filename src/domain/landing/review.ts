// Finished work, as a person needs it to decide whether it lands.

import type { Review } from '../agent/agent';
import type { Task, TaskRow } from '../task/task';

export interface Diffstat {
  files: number;
  insertions: number;
  deletions: number;
  /** The first files. A binary one has no lines. */
  changes: { path: string; insertions: number; deletions: number }[];
}

export type CheckOutcome = 'passed' | 'flaky' | 'failed' | 'none';

export interface ReviewItem extends TaskRow {
  /** The developer's account or, if it changed no file, its answer. */
  summary: string;
  diffstat: Diffstat;
  verdict: Review['verdict'] | null;
  review_summary: string;
  findings: Review['findings'];
  /** `failed` means that a person has accepted the failure. */
  check: CheckOutcome;
  cost_usd: number;
  tokens: number;
  /** Into its base as that is now. Null if git cannot tell. */
  merges_cleanly: boolean | null;
  conflicts: string[];
  /** The earlier tasks in the list that change some of the same files. */
  overlaps: string[];
  /** Why it did not land by itself, if it was to. */
  not_landed?: string;
}

const OUTCOMES: Record<string, CheckOutcome> = { check_passed: 'passed', check_flaky: 'flaky', check_failed: 'failed' };

export const checkOutcomeOf = ({ events }: Task): CheckOutcome =>
  OUTCOMES[events.findLast(({ type }) => Object.hasOwn(OUTCOMES, type))?.type ?? ''] ?? 'none';
