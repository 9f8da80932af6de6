// Limits on tasks that add other tasks.
import type { Failure } from '../errors';
import type { Task } from './task';

export const MAX_LEVELS = 3;
export const MAX_DESCENDANTS = 100;

type Parents = Map<string, string | undefined>;

/** The chain of ids from the root task, which a person added, down to `id`. */
export function lineageOf(parents: Parents, id: string): string[] {
  const lineage = [id];
  for (let ancestor = parents.get(id); ancestor && !lineage.includes(ancestor); ancestor = parents.get(ancestor))
    lineage.unshift(ancestor);
  return lineage;
}

/** Why the task `parent` may not add `count` more tasks, if it may not. Finished tasks count too. */
export function refuseChildren(
  tasks: Pick<Task, 'id' | 'parent'>[],
  parent: string,
  count: number,
): Failure | undefined {
  const parents: Parents = new Map(tasks.map((task) => [task.id, task.parent]));
  const lineage = lineageOf(parents, parent);
  const [root] = lineage;
  const refusal = (code: string, message: string): Failure => ({
    kind: 'not_allowed',
    code,
    message,
    recovery: 'do the work in this task, or have a person add the task: layby ask QUESTION',
    fields: { lineage },
  });
  if (lineage.length > MAX_LEVELS) {
    const chain = lineage.join(' > ');
    return refusal(
      'TASKS_TOO_DEEP',
      `The task ${parent} cannot add tasks: it is ${MAX_LEVELS} levels below a person's task (${chain}), which is the limit.`,
    );
  }
  const descendants = tasks.filter((task) => task.parent && lineageOf(parents, task.id)[0] === root).length;
  if (descendants + count <= MAX_DESCENDANTS) return undefined;
  return refusal(
    'TOO_MANY_TASKS',
    `${descendants} tasks have been added below the task ${root}, so ${count} more would pass the limit of ${MAX_DESCENDANTS}.`,
  );
}
