// Adds waits and tasks to the wait-for graph.
import { isUsedBy } from '../../../domain/lease/lease';
import type { Task } from '../../../domain/task/task';
import { oneLine } from '../../../domain/text';
import { nodeId } from '../../../domain/wait/node-ids';
import { describeWait, type Wait } from '../../../domain/wait/wait';
import type { Engine } from '../../engine';
import { openLeases } from '../../leases/leases';
import { boundConditions } from '../evaluate';
import { waiters } from '../waiters';
import { block, extend, type Graph, nameOf, partyOf } from './graph';
import { addCapacityNodes } from './of-pools';

export function addWait(engine: Engine, graph: Graph, wait: Wait): void {
  const { id: waitId, task, all, matched, yields, created_at } = wait;
  const id = nodeId.wait(waitId);
  const pending = boundConditions(engine, wait).filter(
    ({ context }) => !matched.some(({ index }) => index === context.index),
  );
  const on = pending.map(({ condition, args, context }) => {
    const [part, awaited] = [`${id}/${context.index}`, condition.awaits?.(args, context)];
    if (awaited && 'node' in awaited) return awaited.node;
    if (awaited) graph.set(part, { on: addCapacityNodes(engine, graph, awaited.pool, awaited.units, awaited.lane) });
    return part;
  });
  graph.set(id, {
    on,
    needs: all ? on.length : Math.min(1, on.length),
    since: Date.parse(created_at),
    text: `${nameOf(wait)} waits for ${oneLine(describeWait(wait), 80)}`,
    ownerNode: partyOf(wait),
    victim: { wait: waitId },
  });
  if (yields && task) block(graph, id, wait, [nodeId.task(task)]);
  else for (const { within } of waiters.get(waitId) ?? []) block(graph, id, wait, within);
}

/** Adds the unfinished tasks. Call after adding all the calls that block them. */
export function addTasks(engine: Engine, graph: Graph, tasks: Task[]): void {
  const ofIssue = new Map(tasks.map(({ id, issue }) => [issue?.key, id]));
  const queued = openLeases(engine).filter((lease) => lease.state === 'queued' && isUsedBy(lease, 'task'));
  const stackOf = new Map(queued.map(({ id, task }) => [task, id]));
  for (const { id: task, action, waiting, after } of tasks) {
    const id = nodeId.task(task);
    const { reason, detail = '' } = waiting ?? {};
    if (graph.has(id)) extend(graph, id, { ownerNode: id });
    // A person has been asked already.
    if (action) graph.delete(id);
    else if (reason === 'stack') extend(graph, id, { on: [nodeId.caller(stackOf.get(task) ?? '')], ownerNode: id });
    else if (reason === 'dependency') {
      const others = after.includes(detail) ? after.slice(after.indexOf(detail)) : [ofIssue.get(detail) ?? ''];
      const text = `the task ${task} comes after ${after.includes(detail) ? others.join(', ') : detail}`;
      // Parking it is the last resort, so it counts as the oldest.
      extend(graph, id, { on: others.map(nodeId.task), text, ownerNode: id, since: 0, victim: { task } });
    }
  }
}
