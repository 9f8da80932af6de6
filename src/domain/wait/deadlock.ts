// The one rule for what is a deadlock, among locks, stacks, waits and tasks alike.

/** Something that stands still until enough of what it waits on has moved. */
export interface WaitNode {
  /** An id that has no node is taken to move by itself. */
  on: string[];
  /** What each of `on` counts for, such as a holder's units; 1 by default. */
  weights?: number[];
  /** How much is enough; all by default. */
  needs?: number;
  /** When it began to wait, if it is something that can be refused. */
  since?: number;
}

export type WaitGraph<Node extends WaitNode = WaitNode> = Map<string, Node>;

/** What is left once all that can move has, and has freed what it could. */
function stuckIn(graph: WaitGraph): WaitGraph {
  const lacking = new Map<string, number>();
  const waitersOn = new Map<string, [id: string, weight: number][]>();
  for (const [id, { on, weights, needs = on.length }] of graph) {
    lacking.set(id, needs);
    for (const [index, other] of on.entries()) {
      if (!waitersOn.has(other)) waitersOn.set(other, []);
      waitersOn.get(other)?.push([id, weights?.[index] ?? 1]);
    }
  }
  const moving = new Set([...waitersOn.keys(), ...graph.keys()].filter((id) => (lacking.get(id) ?? 0) <= 0));
  for (const mover of moving) {
    for (const [id, weight] of waitersOn.get(mover) ?? []) {
      const left = (lacking.get(id) as number) - weight;
      lacking.set(id, left);
      if (left <= 0) moving.add(id);
    }
  }
  return new Map([...graph].filter(([id]) => !moving.has(id)));
}

/** The shortest way from `start` back to itself, over the nodes that pass `within`. */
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
 * A cycle of nodes of which none can ever move, each waiting on the next. The first is the one to refuse: the latest
 * to have come. One that is merely stuck behind a cycle is no part of it.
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
