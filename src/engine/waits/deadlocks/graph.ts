// Helpers that build the wait-for graph.
import { setFields } from '../../../domain/set-fields';
import type { WaitGraph, WaitNode } from '../../../domain/wait/deadlock';
import { ITS_OWNER, nodeId } from '../../../domain/wait/node-ids';

/** What to end in order to break a cycle. */
export type Victim = { pool: string; ticket: string } | { wait: string } | { task: string };

export interface Member extends WaitNode {
  /** A clause that names it in an error. */
  text?: string;
  /** The node of the owner or the task that it belongs to. */
  ownerNode?: string;
  victim?: Victim;
}

export type Graph = WaitGraph<Member>;

interface Party {
  host: string;
  owner: string;
  task?: string;
}

export const partyOf = ({ host, owner, task }: Party): string => (task ? nodeId.task(task) : nodeId.owner(host, owner));

export const nameOf = ({ owner, task }: Party): string => (task ? `the task ${task}` : owner);

/** Adds to a node, creating it if needed. */
export function extend(graph: Graph, id: string, { on = [], ...more }: Partial<Member>): void {
  const node = graph.get(id) ?? { on: [] };
  node.on.push(...on);
  graph.set(id, setFields(node, more));
}

/** An owner can be several processes, so it is blocked only if all its known activities are. */
export function addOwnerDependency(graph: Graph, { host, owner }: Party, id: string): void {
  const ownerNode = nodeId.owner(host, owner);
  extend(graph, ownerNode, { on: [id], needs: 1, ownerNode });
}

/** Marks everything in `within` as blocked for as long as the call, the node `id`, waits. */
export function block(graph: Graph, id: string, party: Party, within: string[]): void {
  for (const outer of within) {
    if (outer === ITS_OWNER) addOwnerDependency(graph, party, id);
    else extend(graph, outer, { on: [id] });
  }
}
