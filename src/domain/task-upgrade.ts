// The one place where a task's stored state is brought up to date.
import { freshBudgets, LOOP_LIMITS } from './task-budgets';
import type { TaskState } from './task-state';

/** The step at each index takes a state from that version to the next. A state with no version is of version 0. */
const STEPS: ((state: TaskState) => TaskState)[] = [
  (state) => ({ ...freshBudgets(state.limits), ...state, limits: { ...LOOP_LIMITS, ...state.limits } }),
];

export const STATE_VERSION: number = STEPS.length;

export function upgradeTaskState(stored: TaskState): TaskState {
  const { version = 0 } = stored;
  const state = STEPS.slice(version).reduce((older, step) => step(older), stored);
  return { ...state, version: Math.max(version, STATE_VERSION) };
}
