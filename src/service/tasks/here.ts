import { LaybyError } from '../../domain/errors';
import type { Task } from '../../domain/task/task';
import type { Engine } from '../../engine/engine';

/** Guards an operation that needs the task's files, which only its own host has. */
export function requireLocalTask({ host }: Engine, task: Task, what: string): void {
  if (task.host === host) return;
  throw new LaybyError('not_allowed', `The task ${task.id} can be ${what} only on its host, ${task.host}.`, {
    code: 'OTHER_HOST',
  });
}
