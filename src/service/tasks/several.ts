// One command for several tasks.

import { LaybyError } from '../../domain/errors';
import { type Task, type TaskRow, taskRow } from '../../domain/task/task';
import type { Context } from '../context';

/** The ids in full, each once. An unknown one fails the call before anything has changed. */
export const namedIds = ({ id, ids = [] }: { id?: string; ids?: string[] }, { engine }: Context): string[] => [
  ...new Set([...(id === undefined ? [] : [id]), ...ids].map((each) => engine.view.find('task', each).id)),
];

/** Acts on all of them at once. One that refuses does not stop the others, and the error then says which were `done`. */
export async function forEachTask(
  ids: string[],
  done: string,
  act: (id: string) => Promise<{ task: Task }>,
): Promise<{ task_id: string; task: Task; task_ids: string[]; tasks: TaskRow[] }> {
  const results = await Promise.allSettled(ids.map(act));
  const tasks = results.flatMap((result) => (result.status === 'fulfilled' ? result.value.task : []));
  const failures = results.flatMap((result, index) =>
    result.status === 'rejected' ? { task_id: ids[index], error: result.reason as LaybyError } : [],
  );
  const [task, task_ids] = [tasks[0] as Task, tasks.map(({ id }) => id)];
  if (!failures[0]) return { task_id: task.id, task, task_ids, tasks: tasks.map(taskRow) };

  // An outage is passed on as it is, so that the caller tries again.
  const fault = failures.find(({ error }) => !(error instanceof LaybyError) || error.kind === 'unreachable');
  if (fault || ids.length === 1) throw (fault ?? failures[0]).error;
  const refused = failures.map(({ task_id, error }) => ({ task_id, error: error.message }));
  const lines = [...refused.map(({ error }) => error), ...(task ? [`${done} ${task_ids.join(', ')}.`] : [])];
  const { kind, details } = failures[0].error;
  throw new LaybyError(kind, lines.join('\n'), { ...details, fields: { task_ids, refused } });
}
