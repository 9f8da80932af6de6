import { ITS_OWNER, nodeId } from '../domain/wait/node-ids';
import type { Context } from './context';

/** What this call blocks while it waits: its enclosing commands, its recorded run, and its task or owner. */
export function blockedBy({ engine, caller, inside }: Context): string[] {
  const holders = caller.env.LAYBY_TICKET?.split(',').filter(Boolean).map(nodeId.holder) ?? [];
  const run = engine.view.get('run', caller.env.LAYBY_RUN ?? '');
  // A task inherits `LAYBY_RUN` from the run that added it, but does not block that run.
  if (!run || run.task !== inside?.task) return [...holders, inside ? nodeId.task(inside.task) : ITS_OWNER];
  return [...new Set([...holders, nodeId.run(run.id), ...(run.within ?? [])])];
}
