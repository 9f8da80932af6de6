// What only this daemon knows of its waits. A waiter that outlives it comes back and says so again.
import type { Wait } from '../../domain/wait/wait';

/** For each wait, the calls that sleep on it now, each with what stands still meanwhile. */
export const waiters = new Map<string, Set<{ within: string[] }>>();

/** Waits whose result has been handed over, while Temporal is still being told so. */
export const deliveredWaits = new Set<string>();

export const hasWaiter = ({ id, yields }: Wait): boolean => yields || waiters.has(id);
