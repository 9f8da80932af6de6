import { setTimeout as sleep } from 'node:timers/promises';
import { workflowIdOf } from '../domain/records';
import { type Task, type TaskRow, taskRow } from '../domain/task/task';
import { onCapChange, taskAsShown } from '../engine/accounts/capped-tasks';
import type { View } from '../engine/view/view';
import { HEARTBEAT_MS, type PageUpdate, type Welcome } from './wire';

/** Changes that come within this time of a line share the next. */
const PACE_MS = 80;

/** The view's changes, until `signal`. They gather in sets, so a slow reader costs no more memory than a quick one. */
export async function* feed(view: View, welcome: Welcome, signal: AbortSignal): AsyncGenerator<PageUpdate> {
  const [tasks, topics] = [new Set<string>(), new Set<string>()];
  const shown = (task: Task): TaskRow => taskRow(taskAsShown(view, task));
  const stop = view.on('*', ({ kind, id }) => {
    topics.add(kind).add(workflowIdOf(kind, id));
    if (kind === 'task') tasks.add(id);
  });
  // A cap's end shows in the rows of the tasks that wait on it, before they have heard of it.
  const stopCaps = onCapChange(view, () => {
    for (const task of view.list('task')) if (task.capGenerations) tasks.add(task.id);
  });
  try {
    yield { welcome, tasks: view.list('task').map(shown), gone: [], topics: [] };
    for (;;) {
      await view.until(['*'], () => topics.size || undefined, { signal, deadline: Date.now() + HEARTBEAT_MS });
      const news: PageUpdate = {
        tasks: [...tasks].flatMap((id) => view.get('task', id) ?? []).map(shown),
        gone: [...tasks].filter((id) => !view.entry('task', id)),
        topics: [...topics],
      };
      tasks.clear();
      topics.clear();
      yield news;
      await sleep(PACE_MS);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    stop();
    stopCaps();
  }
}
