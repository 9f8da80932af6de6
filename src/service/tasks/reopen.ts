import { LaybyError } from '../../domain/errors';
import { workflowIdOf } from '../../domain/records';
import { setFields } from '../../domain/set-fields';
import { freshBudgets } from '../../domain/task/budgets';
import { describeStatus } from '../../domain/task/describe';
import { addNote } from '../../domain/task/notes';
import { statusOf } from '../../domain/task/state';
import { isFinished } from '../../domain/task/task';
import { addEvent, keepLatest } from '../../domain/task/timeline';
import { clip } from '../../domain/text';
import { iso } from '../../domain/time';
import { upgradeTaskState } from '../../domain/upgrades';
import { freezeProfiles } from '../../engine/tasks/frozen-profiles';
import { removeEnv, saveEnv } from '../../home/environments';
import { taskEnvName } from '../../home/task-files';
import { inTurn } from '../../system/in-turn';
import type { Context } from '../context';
import { requireNoOpenTask } from './origins';
import { startTask } from './start';

/** Starts the workflow again from the state in which it ended, in the environment of whoever reopens it. */
export function reopenTask(id: string, note: string, { engine, caller, sender }: Context): Promise<void> {
  const workflowId = workflowIdOf('task', id);
  return inTurn(workflowId, async () => {
    const { seq, value } = engine.view.find('task', id);
    if (value.events.some((event) => event.type === 'reopened' && event.request === sender.request)) return;
    if (!isFinished(value)) {
      throw new LaybyError('not_allowed', `The task ${id} has not finished; it is ${describeStatus(value.status)}.`, {
        recovery: `layby task show ${id}`,
      });
    }
    requireNoOpenTask(engine, value.issue);
    const state = upgradeTaskState(await engine.client.workflow.getHandle(workflowId).result());
    const { task } = state;
    saveEnv(taskEnvName(id), caller.env);
    try {
      setFields(state, freezeProfiles(engine.host, id, [task.developer, task.reviewer]));
    } catch (error) {
      removeEnv(taskEnvName(id));
      throw error;
    }

    if (state.developed) task.round++;
    task.max_rounds = Math.max(task.max_rounds, task.round);
    addNote(state, `The task was reopened: ${note}`, { by: sender.by });
    setFields(state, {
      ...freshBudgets(state.limits),
      stage: state.awaitsPlan ? 'plan' : 'develop',
      failedCheck: undefined,
      convergeFrom: task.round,
    });
    // The time spent finished is its own span, counted in the `human` phase.
    keepLatest(task.spans, { phase: 'human', label: task.status, from: task.finished_at ?? iso() });
    setFields(task, { finished_at: null, status: statusOf(state) });
    addEvent(task, { type: 'reopened', ...sender, note: clip(note, 200) });
    await startTask(engine, state, seq);
  });
}
