import type { Task, Waiting } from '../../domain/task/task';
import { addTokens } from '../../domain/task/timeline';
import { capChangeFor } from '../accounts/capped-tasks';
import { heldFor, waitingForSlot } from '../quota/held-tasks';
import type { Viewer } from '../quota/situation';
import { liveTokensOf } from '../quota/spend';

/** A waiting task is woken only when it can start, so its record may be behind. */
function waitingNow(viewer: Viewer, task: Task): Waiting | null {
  if (!task.waiting) return null;
  const isInLine = task.waiting.reason === 'agent_slot' || capChangeFor(viewer.view, task) === 'gone';
  // Only its own host knows a task's hours, zone and pause.
  if (task.host !== viewer.host) return isInLine ? { reason: 'agent_slot', until: null } : task.waiting;
  return heldFor(viewer, task) ?? (isInLine ? waitingForSlot() : task.waiting);
}

function usageNow(task: Task): Task['usage'] {
  const { recent, ...usage } = task.usage;
  const [live, profile] = [liveTokensOf(task), task.running?.profile];
  if (!live || profile === undefined) return usage;
  const shown = { usage: structuredClone(usage) };
  addTokens(shown, profile, live);
  return shown.usage;
}

/** A task as users see it. */
export function taskAsShown(viewer: Viewer, task: Task): Task {
  const { capGenerations, candidates, ...shown } = task;
  return { ...shown, priority: task.priority ?? 'normal', waiting: waitingNow(viewer, task), usage: usageNow(task) };
}
