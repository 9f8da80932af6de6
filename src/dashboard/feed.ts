import { setTimeout as sleep } from 'node:timers/promises';
import { workflowIdOf } from '../domain/records';
import { type Task, type TaskRow, taskRow } from '../domain/task/task';
import { onCapChange } from '../engine/accounts/capped-tasks';
import type { Viewer } from '../engine/quota/situation';
import { taskAsShown } from '../engine/tasks/as-shown';
import { currentPause } from '../home/pause';
import { HEARTBEAT_MS, type PageUpdate, type Welcome } from './wire';

/** The minimum time between two updates. */
const THROTTLE_MS = 80;

/** Streams the view's changes until `signal` aborts. They collect in sets, so a slow reader costs no extra memory. */
export async function* feed(viewer: Viewer, welcome: Welcome, signal: AbortSignal): AsyncGenerator<PageUpdate> {
  const { view } = viewer;
  const [tasks, topics] = [new Set<string>(), new Set<string>()];
  const rowOf = (task: Task): TaskRow => taskRow(taskAsShown(viewer, task));
  let pause = currentPause();
  const stop = view.on('*', ({ kind, id }) => {
    topics.add(kind).add(workflowIdOf(kind, id));
    if (kind === 'task') tasks.add(id);
  });
  // Refresh the rows of capped tasks when a cap changes, since their own records are updated only later.
  const stopCaps = onCapChange(view, () => {
    for (const task of view.list('task')) if (task.capGenerations) tasks.add(task.id);
  });
  try {
    yield { welcome, tasks: view.list('task').map(rowOf), gone: [], topics: [] };
    for (;;) {
      await view.until(['*'], () => topics.size || undefined, { signal, deadline: Date.now() + HEARTBEAT_MS });
      if (pause !== currentPause()) for (const task of view.list('task')) if (task.waiting) tasks.add(task.id);
      pause = currentPause();
      const update: PageUpdate = {
        tasks: [...tasks].flatMap((id) => view.get('task', id) ?? []).map(rowOf),
        gone: [...tasks].filter((id) => !view.entry('task', id)),
        topics: [...topics],
      };
      tasks.clear();
      topics.clear();
      yield update;
      await sleep(THROTTLE_MS);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    stop();
    stopCaps();
  }
}
