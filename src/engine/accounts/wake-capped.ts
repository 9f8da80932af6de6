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
  capChange: ReturnType<typeof capChangeFor>;
}

const MAX_CONCURRENT_WAKES = 4;
// A task that does not react must not hold up the rest.
const WAKE_TIMEOUT_MS = 10 * SECOND;

/**
 * Wakes the tasks that wait on a cap, oldest first. Once the cap is gone, only as many are woken as there are agent
 * slots, so that the daemon spends its time on work that can start.
 */
export const wakeCappedTasks: Reactor = ({ view, workflows, pools, host, stopping }) => {
  /** This host's tasks that wait on a cap or for a slot, each with the cap change that it has not seen yet. */
  const waiting = new Map<string, Waiter>();
  const waking = new Set<string>();
  let scheduled = false;

  async function wake(waiter: Waiter): Promise<void> {
    const { id } = waiter.task;
    const [workflowId, seen] = [workflowIdOf('task', id), view.entry('task', id)];
    waiter.capChange = undefined;
    waking.add(id);
    await retryUntilDone(`wake ${workflowId}`, stopping, async () => {
      await workflows.signal(workflowId, NUDGE, 'its cap has changed');
      await workflows.untilChanged(workflowId, seen, stopping, WAKE_TIMEOUT_MS);
    });
    waking.delete(id);
    scheduleWakes();
  }

  function wakeDueTasks(): void {
    scheduled = false;
    let freeSlots = pools.line(pools.idOf(AGENTS)).settings.capacity;
    for (const waiter of [...waiting.values()].sort((a, b) => a.since - b.since)) {
      if (waking.size >= MAX_CONCURRENT_WAKES) return;
      const { task, capChange } = waiter;
      if (!waking.has(task.id) && (capChange === 'changed' || (capChange === 'gone' && freeSlots > 0)))
        void wake(waiter);
      if (waking.has(task.id) || task.waiting?.reason === 'agent_slot') freeSlots--;
    }
  }

  function scheduleWakes(): void {
    if (!scheduled) setImmediate(wakeDueTasks);
    scheduled = true;
  }

  function trackTask({ id }: { id: string }): void {
    const { value: task, open } = view.entry('task', id) ?? {};
    const reason = open && task?.host === host && task.waiting?.reason;
    if (waiting.delete(id)) scheduleWakes();
    if (!task || (reason !== 'usage_cap' && reason !== 'agent_slot')) return;
    const capChange = capChangeFor(view, task);
    waiting.set(id, { task, capChange, since: Date.parse(task.created_at) });
    if (capChange) scheduleWakes();
  }

  view.on('task', trackTask);
  onCapChange(view, () => {
    for (const waiter of waiting.values()) waiter.capChange = capChangeFor(view, waiter.task);
    scheduleWakes();
  });
  view.entries('task').forEach(trackTask);
};
