// A `setup` or `check` script cannot yield. While it waits it lends its agent slot, which its blocker may need.

import { workflowIdOf } from '../../domain/records';
import { AGENTS, slotRequest, slotTicket } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { DAY, SECOND } from '../../domain/time';
import { hasSlot, scriptsInLine } from '../../engine/tasks/agent-slot';
import { runDir, runsOf } from '../../home/task-files';
import type { OperationName } from '../../operations';
import { log } from '../../system/log';
import { endingOf } from '../../system/processes/detached';
import type { Context } from '../context';

/** The operations in which a caller waits for others. */
const WAITING_OPERATIONS: OperationName[] = [
  'lock enter',
  'lock acquire',
  'stack up',
  'stack enter',
  'wait',
  'task wait',
];

async function takeSlotBack(
  { engine, signal, progress }: Context,
  task: Task,
  isRunning: () => boolean,
): Promise<void> {
  const pool = engine.pools.idOf(AGENTS);
  const settled = (): true | undefined => hasSlot(engine, task.id) || !isRunning() || undefined;
  while (!signal.aborted && !settled()) {
    progress({ text: 'Waiting for an agent slot.', patience_ms: DAY });
    // Join at the front of the line, since the script may hold a lock by now.
    await engine.pools.apply(pool, {
      do: 'join',
      ticket: { ...slotRequest(task), host: engine.host, since: 0, underWay: true },
    });
    const inLine = (): boolean => engine.pools.line(pool).get(slotTicket(task.id)) !== undefined;
    const topics = [workflowIdOf('pool', pool), workflowIdOf('task', task.id)];
    await engine.view.until(topics, () => settled() ?? (inLine() ? undefined : false), { signal });
  }
}

/** Runs an operation. A script that waits in it for `yield_after` releases its slot, and regains one to continue. */
export async function withSlotLending<T>(operation: string, context: Context, work: () => Promise<T>): Promise<T> {
  const { engine, inside, config } = context;
  const task = inside && !inside.agent ? engine.view.get('task', inside.task) : undefined;
  // The folder is there before the script starts; the task's record may not show the run yet.
  const run = task && WAITING_OPERATIONS.includes(operation as OperationName) ? (runsOf(task.id).at(-1) ?? '') : '';
  if (!task || !/-(install|setup|check|baseline)$/.test(run)) return work();

  const isRunning = (): boolean => endingOf(runDir(task.id, run)) === undefined;
  const call = { task: task.id };
  function lend(): void {
    if (!task || !isRunning()) return;
    scriptsInLine.add(call);
    if (!hasSlot(engine, task.id)) return;
    engine.pools
      .apply(engine.pools.idOf(AGENTS), { do: 'leave', id: slotTicket(task.id), why: 'released' })
      .catch((error) => log(`could not lend the slot of ${task.id}`, error));
  }
  // It may have lent the slot under an earlier daemon.
  if (!hasSlot(engine, task.id)) lend();
  // Repeat, since another call from the same script may take the slot back.
  const lendTimer = setInterval(lend, Math.min(Math.max(config.waits.yield_after, SECOND), DAY));
  try {
    return await work();
  } finally {
    clearInterval(lendTimer);
    await engine.pools.settled(engine.pools.idOf(AGENTS));
    // The tasks that have the slots may all be waiting for this check of their base.
    const regaining = run.endsWith('-baseline') ? Promise.resolve() : takeSlotBack(context, task, isRunning);
    await regaining.finally(() => scriptsInLine.delete(call));
  }
}
