import { inTurn } from '../../activities/in-turn';
import { workflowIdOf } from '../../domain/records';
import type { TaskState } from '../../domain/task-state';
import { oneLine } from '../../domain/text';
import type { Engine } from '../../engine/engine';
import { startOnce } from '../../engine/start-once';

const LANES = 16;
const LONGEST_START_MS = 5000;
let starts = 0;

/**
 * Starts a task's workflow; with `afterSeq`, again after it has ended. A few start at a time: a new task keeps a
 * workflow task open until it runs or waits, and hundreds of those crowd out the pool that they are all waiting for.
 */
export async function startTask(engine: Engine, state: TaskState, afterSeq?: number): Promise<void> {
  const { view, stopping: signal } = engine;
  const { id, title } = state.task;
  const options = { record: state.task, afterSeq, summary: oneLine(title, 100) };
  const lane = `task starts ${starts++ % LANES}`;
  const started = inTurn(lane, () => startOnce(engine, 'task', id, state, options));
  const underWay = (): true | undefined => (view.entry('task', id)?.seq ?? 0) > (afterSeq ?? 0) + 1 || undefined;
  inTurn(lane, async () => {
    await started;
    await view.until([workflowIdOf('task', id)], underWay, { signal, deadline: Date.now() + LONGEST_START_MS });
  }).catch(() => {});
  await started;
}
