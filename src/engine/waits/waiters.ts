// In-memory state of this daemon's waits. After a restart, waiters reconnect and register again.
import type { Wait } from '../../domain/wait/wait';

/** For each wait, the calls that are waiting on it now, each with the nodes that it blocks. */
export const waiters = new Map<string, Set<{ within: string[] }>>();

/** Waits whose result has been delivered, but whose workflow has not recorded that yet. */
export const deliveredWaits = new Set<string>();

export const hasWaiter = ({ id, yields }: Wait): boolean => yields || waiters.has(id);
