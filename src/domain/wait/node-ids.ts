// The ids of the nodes in the graph of who waits for whom. Tickets and runs store some, in `within`.

export const nodeId = {
  /** Unblocked when the holder releases its units. */
  holder: (ticket: string): string => `holder/${ticket}`,
  /** Unblocked when the place is granted. */
  place: (ticket: string): string => `place/${ticket}`,
  /** A command or a task that waits for its place. */
  caller: (ticket: string): string => `caller/${ticket}`,
  /** Unblocked when that many units are free. */
  units: (pool: string, units: number): string => `units/${units}/${pool}`,
  owner: (host: string, owner: string): string => `owner/${host}/${owner}`,
  task: (id: string): string => `task/${id}`,
  run: (id: string): string => `run/${id}`,
  wait: (id: string): string => `wait/${id}`,
};

/** In `within`: the owner of the ticket or the wait, whose name is stored there already. */
export const ITS_OWNER = 'owner';

/** What a condition that is not true yet depends on. */
export type Awaited = { node: string } | { pool: string; units: number; lane?: number };
