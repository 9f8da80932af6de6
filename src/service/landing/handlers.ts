import { LaybyError } from '../../domain/errors';
import { workflowIdOf } from '../../domain/records';
import { setFields } from '../../domain/set-fields';
import type { Task } from '../../domain/task/task';
import type { landingOperations } from '../../operations/landing';
import type { Handlers } from '../context';
import { restartTask } from '../tasks/restart';
import { land } from './land';
import { review } from './review';

export const landingHandlers: Handlers<typeof landingOperations> = {
  review: ({ all }, context) => review(all, context),
  land,

  async 'task drop'({ id: prefix }, context) {
    const { engine, sender, signal } = context;
    const { id, landed, base, pr, status } = engine.view.find('task', prefix).value;
    if (landed || (pr && status === 'done'))
      throw new LaybyError('not_allowed', `The task ${id} has landed on ${base}; revert it there.`);
    await restartTask(id, context, {
      isRepeat: (task) => task.status === 'closed',
      change: (state) => setFields(state, { stage: 'closed', closedBy: sender.by }),
      unfinished: `layby task cancel ${id}`,
    });
    const ended = (): Task | undefined => [engine.view.find('task', id).value].find((task) => task.finished_at);
    return { task_id: id, task: (await engine.view.until([workflowIdOf('task', id)], ended, { signal })) as Task };
  },
};
