import { workflowIdOf } from '../../domain/records';
import { NUDGE } from '../../domain/requests';
import { AGENTS } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { SECOND } from '../../domain/time';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';
import { capChangeFor, onCapChange } from './capped-tasks';

interface Waiter {
  task: Task;
  since: number;
  news: ReturnType<typeof capChangeFor>;
}

const AT_ONCE = 4;
// A task that does not react must not hold up the rest.
const PATIENCE_MS = 10 * SECOND;

/**
 * Wakes the tasks that wait on a cap, oldest first. Once it is gone, only as many stand in line as there are slots,
 * so that the daemon's time goes to work that can start.
 */
export const wakeCappedTasks: Reactor = ({ view, workflows, pools, host, stopping }) => {
  /** This host's tasks that wait on a cap or for a slot, each with what it has yet to be told. */
  const waiting = new Map<string, Waiter>();
  const waking = new Set<string>();
  let planned = false;

  async function wake(waiter: Waiter): Promise<void> {
    const { id } = waiter.task;
    const [workflowId, seen] = [workflowIdOf('task', id), view.entry('task', id)];
    waiter.news = undefined;
    waking.add(id);
    await retryUntilDone(`wake ${workflowId}`, stopping, async () => {
      await workflows.signal(workflowId, NUDGE, 'its cap has changed');
      await workflows.untilChanged(workflowId, seen, stopping, PATIENCE_MS);
    });
    waking.delete(id);
    plan();
  }

  function look(): void {
    planned = false;
    let room = pools.line(pools.idOf(AGENTS)).settings.capacity;
    for (const waiter of [...waiting.values()].sort((a, b) => a.since - b.since)) {
      if (waking.size >= AT_ONCE) return;
      const { task, news } = waiter;
      if (!waking.has(task.id) && (news === 'changed' || (news === 'gone' && room > 0))) void wake(waiter);
      if (waking.has(task.id) || task.waiting?.reason === 'agent_slot') room--;
    }
  }

  function plan(): void {
    if (!planned) setImmediate(look);
    planned = true;
  }

  function reviewTask({ id }: { id: string }): void {
    const { value: task, open } = view.entry('task', id) ?? {};
    const reason = open && task?.host === host && task.waiting?.reason;
    if (waiting.delete(id)) plan();
    if (!task || (reason !== 'usage_cap' && reason !== 'agent_slot')) return;
    const news = capChangeFor(view, task);
    waiting.set(id, { task, news, since: Date.parse(task.created_at) });
    if (news) plan();
  }

  view.on('task', reviewTask);
  onCapChange(view, () => {
    for (const waiter of waiting.values()) waiter.news = capChangeFor(view, waiter.task);
    plan();
  });
  view.entries('task').forEach(reviewTask);
};
