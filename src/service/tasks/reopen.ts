import { inTurn } from '../../activities/in-turn';
import { freezeProfiles } from '../../activities/tasks/frozen-profiles';
import { envName } from '../../activities/tasks/places';
import { LaybyError } from '../../domain/errors';
import { workflowIdOf } from '../../domain/records';
import { isFinished } from '../../domain/task';
import { freshBudgets } from '../../domain/task-budgets';
import { addEvent, addNote, keepLatest } from '../../domain/task-ledger';
import { statusOf } from '../../domain/task-state';
import { upgradeTaskState } from '../../domain/task-upgrade';
import { clip } from '../../domain/text';
import { iso } from '../../domain/time';
import { removeEnv, saveEnv } from '../../home/environments';
import type { Context } from '../context';
import { requireNoOpenTask } from './origins';
import { startTask } from './start';

/** Starts the workflow again from the state in which it ended, in the environment of whoever reopens it. */
export function reopenTask(id: string, note: string, { engine, caller, signed }: Context): Promise<void> {
  const workflowId = workflowIdOf('task', id);
  return inTurn(workflowId, async () => {
    const { seq, value } = engine.view.find('task', id);
    if (value.events.some(({ request }) => request === signed.request)) return;
    if (!isFinished(value)) {
      throw new LaybyError('not_allowed', `The task ${id} has not finished; it is ${value.status}.`, {
        recovery: `layby task show ${id}`,
      });
    }
    requireNoOpenTask(engine, value.issue);
    const state = upgradeTaskState(await engine.client.workflow.getHandle(workflowId).result());
    const { task } = state;
    saveEnv(envName(id), caller.env);
    try {
      Object.assign(state, freezeProfiles(engine.host, id, [task.developer, task.reviewer]));
    } catch (error) {
      removeEnv(envName(id));
      throw error;
    }

    if (state.developed) task.round++;
    task.max_rounds = Math.max(task.max_rounds, task.round);
    addNote(state, `The task was reopened: ${note}`);
    Object.assign(state, freshBudgets(state.limits), { stage: 'develop', convergeFrom: task.round });
    // The time for which it lay finished is a span of its own, and counts as a person's.
    keepLatest(task.spans, { phase: 'human', label: task.status, from: task.finished_at ?? iso() });
    Object.assign(task, { finished_at: null, status: statusOf(state) });
    addEvent(task, 'reopened', { ...signed, note: clip(note, 200) });
    await startTask(engine, state, seq);
  });
}
