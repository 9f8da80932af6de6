import { workflowIdOf } from '../../domain/records';
import { NUDGE } from '../../domain/requests';
import type { Task } from '../../domain/task';
import { AGENTS } from '../../domain/task-state';
import { SECOND } from '../../domain/time';
import { capNews } from '../capped-tasks';
import type { Reactor } from '../engine';
import { persist } from '../temporal-errors';

const AT_ONCE = 4;
// A task that does not react must not hold up the rest.
const PATIENCE_MS = 10 * SECOND;

/**
 * Wakes the tasks that wait on a cap, oldest first. Once it is gone, only as many stand in line as there are slots,
 * so that the daemon's time goes to work that can start.
 */
export const wakeCappedTasks: Reactor = ({ view, workflows, pools, host, stopping }) => {
  /** This host's tasks that wait on a cap or for a slot. */
  const waiting = new Map<string, Task>();
  const nudged = new WeakSet<Task>();
  const waking = new Set<string>();
  let planned = false;

  async function wake(task: Task): Promise<void> {
    const [workflowId, seen] = [workflowIdOf('task', task.id), view.entry('task', task.id)];
    nudged.add(task);
    waking.add(task.id);
    await persist(`wake ${workflowId}`, stopping, async () => {
      await workflows.signal(workflowId, NUDGE, 'its cap has changed');
      await workflows.changed(workflowId, seen, stopping, PATIENCE_MS);
    });
    waking.delete(task.id);
    plan();
  }

  function look(): void {
    planned = false;
    let room = pools.line(pools.idOf(AGENTS)).settings.capacity;
    for (const task of [...waiting.values()].sort((a, b) => (a.created_at < b.created_at ? -1 : 1))) {
      if (waking.size >= AT_ONCE) return;
      const news = nudged.has(task) ? undefined : capNews(view, task);
      if (!waking.has(task.id) && (news === 'changed' || (news === 'gone' && room > 0))) void wake(task);
      if (waking.has(task.id) || task.waiting?.reason === 'agent_slot') room--;
    }
  }

  function plan(): void {
    if (!planned) setImmediate(look);
    planned = true;
  }

  function review({ id }: { id: string }): void {
    const { value: task, open } = view.entry('task', id) ?? {};
    const reason = open && task?.host === host && task.waiting?.reason;
    if (waiting.delete(id)) plan();
    if (!task || (reason !== 'usage_cap' && reason !== 'agent_slot')) return;
    waiting.set(id, task);
    if (capNews(view, task)) plan();
  }

  view.on('task', review);
  view.on('account', () => waiting.size > 0 && plan());
  view.entries('task').forEach(review);
};
