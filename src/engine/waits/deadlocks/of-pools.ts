// Adds the pools' holders and places to the wait-for graph.
import type { Lease } from '../../../domain/lease/lease';
import { poolNameOf, poolScopeOf } from '../../../domain/pool/messages';
import { isGrantable } from '../../../domain/pool/queue';
import type { Ticket } from '../../../domain/pool/ticket';
import { AGENTS } from '../../../domain/task/state';
import { oneLine } from '../../../domain/text';
import { ITS_OWNER, nodeId } from '../../../domain/wait/node-ids';
import type { Engine } from '../../engine';
import { isSilent } from '../../fleet/hosts';
import { addOwnerDependency, block, extend, type Graph, nameOf, partyOf } from './graph';

const labelOf = (ticket: Ticket): string =>
  ticket.purpose ? `${nameOf(ticket)} (${oneLine(ticket.purpose, 30)})` : nameOf(ticket);

/** Adds what a request for `units`, or for one lane, depends on, and returns those nodes. */
export function addCapacityNodes(
  { pools }: Engine,
  graph: Graph,
  pool: string,
  units: number,
  lane?: number,
): string[] {
  const line = pools.line(pool);
  const id = nodeId.units(pool, units);
  if (!graph.has(id)) {
    const holders = [...line.holders.values()];
    graph.set(id, {
      on: holders.map((holder) => nodeId.holder(holder.id)),
      weights: holders.map((holder) => holder.units),
      needs: Math.min(units, line.settings.capacity) - (line.settings.capacity - line.used),
    });
  }
  if (lane === undefined) return [id];
  const inLane = [...line.holders.values()].filter(({ standing }) => 'lane' in standing && standing.lane === lane);
  return [id, ...inLane.map((holder) => nodeId.holder(holder.id))];
}

/** A stack that only a `stack up` keeps expires by itself, and a task that yields lets most stacks go idle. */
function usersOf({ view }: Engine, { state, users, task: id = '' }: Lease): string[] {
  if (state !== 'active') return [];
  const { waiting, running } = view.get('task', id) ?? {};
  const taskKeepsIt = waiting?.reason === 'condition' || running?.kind === 'check';
  return users.flatMap((user) => {
    if (user.kind === 'run') return nodeId.holder(user.ticket);
    return user.kind === 'task' && taskKeepsIt ? nodeId.task(id) : [];
  });
}

/** The nodes that must progress before the holder releases, besides the calls inside its command. */
function blockersOf(engine: Engine, ticket: Ticket): string[] {
  const { id, kind, task, workflow, unattended, within = [] } = ticket;
  const lease = kind === 'lease' && engine.view.get('lease', id);
  if (lease) return usersOf(engine, lease);
  // A grant kept for an agent to pick up expires within minutes.
  if ((kind !== 'acquire' && kind !== 'claim') || (task && unattended)) return [];
  if (workflow) return [workflow];
  // A detached run goes on whatever its task or its owner does.
  const detached = within.length > 0 && !within.includes(task ? nodeId.task(task) : ITS_OWNER);
  return detached ? within : [partyOf(ticket)];
}

function addPool(engine: Engine, graph: Graph, pool: string): void {
  const [line, name] = [engine.pools.line(pool), poolNameOf(pool)];
  for (const ticket of line.holders.values()) {
    if (isSilent(engine, ticket.host)) continue;
    const id = nodeId.holder(ticket.id);
    const text = `"${name}" is held by ${labelOf(ticket)}`;
    extend(graph, id, { on: blockersOf(engine, ticket), text, ownerNode: partyOf(ticket) });
    if (ticket.kind === 'run' && !ticket.task) addOwnerDependency(graph, ticket, id);
  }

  let ahead: string[] = [];
  for (const ticket of line.places.filter((place) => isGrantable(place, line.settings))) {
    const { id, units, lane, since, unattended, within = [] } = ticket;
    const [place, caller, ownerNode] = [nodeId.place(id), nodeId.caller(id), partyOf(ticket)];
    graph.set(place, { on: [...addCapacityNodes(engine, graph, pool, units, lane), ...ahead], ownerNode });
    // Nobody passes a place that does not fit, unless it wants one lane only.
    if (lane === undefined) ahead = [place];
    const text = `${labelOf(ticket)} waits for "${name}"`;
    graph.set(caller, { on: [place], since, text, ownerNode, victim: { pool, ticket: id } });
    if (!unattended) block(graph, caller, ticket, within);
  }
}

/** Agent slots are left out, since a task that waits gives its own back. */
export function addPools(engine: Engine, graph: Graph): void {
  for (const pool of engine.pools.ids())
    if (poolNameOf(pool) !== AGENTS && !isSilent(engine, poolScopeOf(pool))) addPool(engine, graph, pool);
}
