import { workflowIdOf } from '../../domain/records';
import type { TaskState } from '../../domain/task/state';
import { oneLine } from '../../domain/text';
import type { Engine } from '../../engine/engine';
import { startOnce } from '../../engine/temporal/start-once';

/** Starts a task's workflow; with `afterSeq`, again after it has ended. */
export async function startTask(engine: Engine, state: TaskState, afterSeq?: number): Promise<void> {
  const { id, title } = state.task;
  await engine.workflows.sendPaced(workflowIdOf('task', id), engine.stopping, async () => {
    await startOnce(engine, 'task', id, state, { record: state.task, afterSeq, summary: oneLine(title, 100) });
    return engine.view.entry('task', id);
  });
}
