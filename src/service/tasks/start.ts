import { inTurn } from '../../activities/in-turn';
import { workflowIdOf } from '../../domain/records';
import type { TaskState } from '../../domain/task-state';
import { oneLine } from '../../domain/text';
import type { Engine } from '../../engine/engine';

const LANES = 16;
const LONGEST_START_MS = 5000;
let starts = 0;

async function start({ workflows, loader }: Engine, state: TaskState, afterSeq?: number): Promise<boolean> {
  const { task } = state;
  const summary = oneLine(task.title, 100);
  const started = await workflows.start('task', task.id, state, { record: task, afterSeq, summary });
  if (!started) await loader.read(workflowIdOf('task', task.id));
  return started;
}

/**
 * Starts a task's workflow; with `afterSeq`, again after it has ended. A few start at a time: a new task keeps a
 * workflow task open until it runs or waits, and hundreds of those crowd out the pool that they are all waiting for.
 */
export async function startTask(engine: Engine, state: TaskState, afterSeq?: number): Promise<void> {
  const { view, stopping: signal } = engine;
  const { id } = state.task;
  const lane = `task starts ${starts++ % LANES}`;
  const started = inTurn(lane, () => start(engine, state, afterSeq));
  const underWay = (): true | undefined => (view.entry('task', id)?.seq ?? 0) > (afterSeq ?? 0) + 1 || undefined;
  inTurn(lane, async () => {
    const deadline = Date.now() + LONGEST_START_MS;
    if (await started) await view.until([workflowIdOf('task', id)], underWay, { signal, deadline });
  }).catch(() => {});
  await started;
}
