import { usageReport } from '../../domain/task/usage-report';
import { taskAsShown } from '../../engine/tasks/as-shown';
import type { upkeepOperations } from '../../operations/upkeep';
import type { Handlers } from '../context';
import { tasksOfRepository } from '../tasks/of-repository';
import { pruneTasks } from './prune';

export const upkeepHandlers: Handlers<typeof upkeepOperations> = {
  prune: pruneTasks,
  async report({ repo, since = Number.POSITIVE_INFINITY }, context) {
    const now = Date.now();
    const tasks = (await tasksOfRepository(repo, context)).filter(
      ({ finished_at }) => !finished_at || now - Date.parse(finished_at) <= since,
    );
    return usageReport(
      tasks.sort((a, b) => (a.created_at < b.created_at ? -1 : 1)).map((task) => taskAsShown(context.engine, task)),
      now,
    );
  },
};
