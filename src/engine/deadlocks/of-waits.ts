// Waits and tasks, as nodes.
import { isUsedBy } from '../../domain/lease';
import type { Task } from '../../domain/task';
import { oneLine } from '../../domain/text';
import { describeWait, type Wait } from '../../domain/wait';
import { nodeOf } from '../../domain/wait-nodes';
import type { Engine } from '../engine';
import { openLeases } from '../leases';
import { waiters } from '../waits/attendance';
import { partsOf } from '../waits/judge';
import { block, extend, type Graph, nameOf, partyOf } from './graph';
import { addRoom } from './of-pools';

export function addWait(engine: Engine, graph: Graph, wait: Wait): void {
  const { id: waitId, task, all, matched, yields, created_at } = wait;
  const id = nodeOf.wait(waitId);
  const pending = partsOf(engine, wait).filter(({ scene }) => !matched.some(({ index }) => index === scene.index));
  const on = pending.map(({ condition, args, scene }) => {
    const [part, awaited] = [`${id}/${scene.index}`, condition.awaits?.(args, scene)];
    if (awaited && 'node' in awaited) return awaited.node;
    if (awaited) graph.set(part, { on: addRoom(engine, graph, awaited.pool, awaited.units, awaited.lane) });
    return part;
  });
  graph.set(id, {
    on,
    needs: all ? on.length : Math.min(1, on.length),
    since: Date.parse(created_at),
    text: `${nameOf(wait)} waits for ${oneLine(describeWait(wait), 80)}`,
    whose: partyOf(wait),
    victim: { wait: waitId },
  });
  if (yields && task) block(graph, id, wait, [nodeOf.task(task)]);
  else for (const { within } of waiters.get(waitId) ?? []) block(graph, id, wait, within);
}

/** Adds the tasks that are not finished, after all the calls that hold them up. */
export function addTasks(engine: Engine, graph: Graph, tasks: Task[]): void {
  const ofIssue = new Map(tasks.map(({ id, issue }) => [issue?.key, id]));
  const queued = openLeases(engine).filter((lease) => lease.state === 'queued' && isUsedBy(lease, 'task'));
  const stackOf = new Map(queued.map(({ id, task }) => [task, id]));
  for (const { id: task, action, waiting, after } of tasks) {
    const id = nodeOf.task(task);
    const { reason, detail = '' } = waiting ?? {};
    if (graph.has(id)) extend(graph, id, { whose: id });
    // A person has been asked already.
    if (action) graph.delete(id);
    else if (reason === 'stack') extend(graph, id, { on: [nodeOf.caller(stackOf.get(task) ?? '')], whose: id });
    else if (reason === 'dependency') {
      const others = after.includes(detail) ? after.slice(after.indexOf(detail)) : [ofIssue.get(detail) ?? ''];
      const text = `the task ${task} comes after ${after.includes(detail) ? others.join(', ') : detail}`;
      // Parking it is the last resort, so it counts as the oldest.
      extend(graph, id, { on: others.map(nodeOf.task), text, whose: id, since: 0, victim: { task } });
    }
  }
}
