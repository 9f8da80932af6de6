// The one rule for what is a deadlock, among locks, stacks, waits and tasks alike.

/** A node that is blocked until enough of the nodes that it waits on have made progress. */
export interface WaitNode {
  /** An id that has no node is assumed to make progress by itself. */
  on: string[];
  /** The weight of each of `on`, such as a holder's units; 1 by default. */
  weights?: number[];
  /** The total weight that unblocks it; all by default. */
  needs?: number;
  /** When it began to wait, if it is something that can be refused. */
  since?: number;
}

export type WaitGraph<Node extends WaitNode = WaitNode> = Map<string, Node>;

/** The nodes that stay blocked after every node that can make progress has done so. */
function stuckIn(graph: WaitGraph): WaitGraph {
  const stillNeeded = new Map<string, number>();
  const waitersOn = new Map<string, [id: string, weight: number][]>();
  for (const [id, { on, weights, needs = on.length }] of graph) {
    stillNeeded.set(id, needs);
    for (const [index, other] of on.entries()) {
      if (!waitersOn.has(other)) waitersOn.set(other, []);
      waitersOn.get(other)?.push([id, weights?.[index] ?? 1]);
    }
  }
  const unblocked = new Set([...waitersOn.keys(), ...graph.keys()].filter((id) => (stillNeeded.get(id) ?? 0) <= 0));
  for (const unblockedId of unblocked) {
    for (const [id, weight] of waitersOn.get(unblockedId) ?? []) {
      const left = (stillNeeded.get(id) as number) - weight;
      stillNeeded.set(id, left);
      if (left <= 0) unblocked.add(id);
    }
  }
  return new Map([...graph].filter(([id]) => !unblocked.has(id)));
}

/** The shortest path from `start` back to itself, over the nodes that pass `within`. */
export function cycleThrough<Node extends WaitNode>(
  graph: WaitGraph<Node>,
  start: string,
  within: (node: Node) => boolean = () => true,
): string[] | undefined {
  const cameFrom = new Map<string, string | undefined>([[start, undefined]]);
  for (const id of cameFrom.keys()) {
    for (const next of graph.get(id)?.on ?? []) {
      const node = graph.get(next);
      if (node && within(node) && !cameFrom.has(next)) cameFrom.set(next, id);
      if (next !== start) continue;
      const cycle: string[] = [];
      for (let at: string | undefined = id; at !== undefined; at = cameFrom.get(at)) cycle.push(at);
      return cycle.reverse();
    }
  }
  return undefined;
}

/**
 * A cycle of permanently blocked nodes, each waiting on the next. The first is the newest, and the one to refuse.
 * A node that is only blocked behind a cycle is not part of it.
 */
export function findDeadlock(graph: WaitGraph): string[] | undefined {
  const stuck = stuckIn(graph);
  const awaited = new Set([...stuck.values()].flatMap(({ on }) => on));
  const latestFirst = [...stuck]
    .flatMap(([id, { since }]) => (since !== undefined && awaited.has(id) ? { id, since } : []))
    .sort((a, b) => b.since - a.since || (a.id < b.id ? -1 : 1));
  for (const { id } of latestFirst) {
    const cycle = cycleThrough(stuck, id);
    if (cycle) return cycle;
  }
  return undefined;
}
