import { MINUTE } from '../time';
import type { Limits } from './limits';
import type { TaskState } from './state';

/** Defaults, also for a task that froze its limits before these two existed. */
export const NEWER_LIMITS = { runs: 100, yields: 20, silence: 10 * MINUTE, check_retries: 1 };

type Counter = 'retries' | 'repairs' | 'backoffsInRow' | 'countedRuns' | 'yieldsInRow' | 'branchMoves';

/** The initial value of every budget except the rounds. */
export const freshBudgets = (limits: Limits): Pick<TaskState, Counter | 'waitBudget' | 'backoff'> => ({
  retries: 0,
  repairs: 0,
  backoffsInRow: 0,
  countedRuns: 0,
  yieldsInRow: 0,
  branchMoves: 0,
  waitBudget: limits.wait_budget,
  backoff: undefined,
});
