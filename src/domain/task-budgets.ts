import type { TaskState } from './task-state';

/** Defaults that a task needs too, if it froze its limits before there were these. */
export const LOOP_LIMITS = { runs: 100, yields: 20 };

type Counter = 'retries' | 'repairs' | 'strikes' | 'countedRuns' | 'yieldsInRow' | 'branchMoves';

/** Every budget but the rounds, untouched. */
export const freshBudgets = (limits: TaskState['limits']): Pick<TaskState, Counter | 'waitBudget' | 'pause'> => ({
  retries: 0,
  repairs: 0,
  strikes: 0,
  countedRuns: 0,
  yieldsInRow: 0,
  branchMoves: 0,
  waitBudget: limits.wait_budget,
  pause: undefined,
});
