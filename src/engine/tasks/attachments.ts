// Ends a person's attachment to a task.

import { randomUUID } from 'node:crypto';
import { workflowIdOf } from '../../domain/records';
import type { RequestSender } from '../../domain/requests';
import type { TaskRequests } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { SECOND } from '../../domain/time';
import { taskFile } from '../../home/task-files';
import { log } from '../../system/log';
import { isAlive } from '../../system/processes/identity';
import { endSelected, marked } from '../../system/processes/marks';
import type { Engine } from '../engine';
import { type Reactor, whileNeeded } from '../reactor';
import { cleanUpAfterRun } from './runs/runs';

/** Like a run's folder, for the CLI that a person has open. */
export const attachmentDir = (task: string): string => taskFile(task, 'attachment');

export async function detach({ workflows, loader, stopping }: Engine, { id, attached }: Task): Promise<void> {
  if (!attached) return;
  // As after a run, nothing that the CLI started may go on writing in the worktree.
  await endSelected(marked(attachmentDir(id)));
  cleanUpAfterRun(attachmentDir(id));
  const request: TaskRequests['detach'] & RequestSender = {
    attachment: attached.id,
    request: randomUUID(),
    by: attached.by,
  };
  await workflows.request('task', id, 'detach', request, stopping);
  await loader.read(workflowIdOf('task', id));
}

/** The task stays parked. */
export async function detachIfGone(engine: Engine, task: Task): Promise<void> {
  if (task.host === engine.host && task.attached?.processes.some(isAlive) === false) await detach(engine, task);
}

/** Notices a terminal that was killed. */
export const endDeadAttachments: Reactor = (engine) => {
  const busy = new Set<string>();
  whileNeeded(engine, 'task', SECOND, () => {
    const held = engine.view
      .entries('task')
      .filter(({ open, value }) => open && value.attached && value.host === engine.host);
    for (const { id, value } of held.filter((entry) => !busy.has(entry.id))) {
      busy.add(id);
      void detachIfGone(engine, value)
        .catch((error) => log(`could not detach from ${id}`, error))
        .finally(() => busy.delete(id));
    }
    return held.length > 0;
  });
};
