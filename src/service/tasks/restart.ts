import { LaybyError } from '../../domain/errors';
import { workflowIdOf } from '../../domain/records';
import { setFields } from '../../domain/set-fields';
import { freshBudgets } from '../../domain/task/budgets';
import { describeTask } from '../../domain/task/describe';
import { statusOf, type TaskState } from '../../domain/task/state';
import { isFinished, type Task } from '../../domain/task/task';
import { keepLatest } from '../../domain/task/timeline';
import { iso } from '../../domain/time';
import { upgradeTaskState } from '../../domain/upgrades';
import { freezeProfiles } from '../../engine/tasks/frozen-profiles';
import { removeEnv, saveEnv } from '../../home/environments';
import { taskEnvName } from '../../home/task-files';
import { inTurn } from '../../system/in-turn';
import type { Context } from '../context';
import { requireBranchStillOwn } from './branches';
import { startTask } from './start';

interface Restart {
  /** Whether the task shows that this has been done. */
  isRepeat(task: Task): boolean;
  /** Sets the stage to go on from. */
  change(state: TaskState): unknown;
  /** The command for a task that has not finished. */
  unfinished?: string;
}

/** Starts a finished task's workflow again from the state in which it ended, in the caller's environment. */
export function restartTask(id: string, { engine, caller }: Context, restart: Restart): Promise<void> {
  const workflowId = workflowIdOf('task', id);
  return inTurn(workflowId, async () => {
    const { value } = engine.view.find('task', id);
    if (restart.isRepeat(value)) return;
    if (!isFinished(value)) {
      throw new LaybyError('not_allowed', `The task ${id} has not finished; it is ${describeTask(value)}.`, {
        recovery: restart.unfinished ?? `layby task show ${id}`,
      });
    }
    requireBranchStillOwn(engine, value);
    const state = upgradeTaskState(await engine.client.workflow.getHandle(workflowId).result());
    const { task } = state;
    await restart.change(state);
    saveEnv(taskEnvName(id), caller.env);
    try {
      if (state.stage !== 'closed') setFields(state, freezeProfiles(engine.host, id, [task.developer, task.reviewer]));
    } catch (error) {
      removeEnv(taskEnvName(id));
      throw error;
    }
    setFields(state, freshBudgets(state.limits));
    // The time spent finished is its own span, counted in the `human` phase.
    keepLatest(task.spans, { phase: 'human', label: task.status, from: task.finished_at ?? iso() });
    setFields(task, { finished_at: null, status: statusOf(state) });
    await startTask(engine, state, engine.view.find('task', id).seq);
  });
}
