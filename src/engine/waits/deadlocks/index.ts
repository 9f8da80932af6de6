// Finds a deadlock in the view. Anything that is not known to be waiting is assumed not to be.

import type { Failure } from '../../../domain/errors';
import { deadlockAmong, refusalFor } from '../../../domain/pool/refusals';
import { cycleThrough, findDeadlock } from '../../../domain/wait/deadlock';
import type { Wait } from '../../../domain/wait/wait';
import type { Engine } from '../../engine';
import { isSilent } from '../../fleet/hosts';
import type { Graph, Victim } from './graph';
import { addPools } from './of-pools';
import { addTasks, addWait } from './of-waits';

export interface Deadlock {
  victim: Victim;
  /** A clause for each member, the victim's first. */
  members: string[];
}

/** An owner that waits for what it holds is no deadlock: another of its processes may be about to release it. */
function dropSelfWaiters(graph: Graph): void {
  const awaited = new Set([...graph.values()].flatMap(({ on }) => on));
  for (const id of [...graph.keys()].filter((id) => id.startsWith('owner/') && awaited.has(id)))
    if (cycleThrough(graph, id, ({ ownerNode = id }) => ownerNode === id)) graph.delete(id);
}

/** Finds a deadlock. With `planned`, as if that wait were already stored. */
export function detectDeadlock(engine: Engine, planned?: Wait): Deadlock | undefined {
  const live = <K extends 'task' | 'wait'>(kind: K) =>
    engine.view.entries(kind).flatMap(({ open, value }) => (open && !isSilent(engine, value.host) ? [value] : []));
  const graph: Graph = new Map();
  addPools(engine, graph);
  for (const wait of [...live('wait'), ...(planned ? [planned] : [])]) if (!wait.ending) addWait(engine, graph, wait);
  addTasks(engine, graph, live('task'));
  dropSelfWaiters(graph);

  const cycle = findDeadlock(graph)?.flatMap((id) => graph.get(id) ?? []);
  const victim = cycle?.[0]?.victim;
  return victim && { victim, members: cycle.flatMap(({ text }) => text ?? []) };
}

/** The failure for a wait that would close a cycle. */
export function refusalOfWait({ members }: Deadlock): Failure {
  const why = deadlockAmong(members);
  return { kind: 'not_allowed', ...refusalFor(why), message: `The wait is refused: ${why}.` };
}
