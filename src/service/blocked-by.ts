import { ITS_OWNER, nodeId } from '../domain/wait/node-ids';
import type { Context } from './context';

/** What stands still while this call waits: the commands around it, its recorded run, and its task or its owner. */
export function blockedBy({ engine, caller, inside }: Context): string[] {
  const holders = caller.env.LAYBY_TICKET?.split(',').filter(Boolean).map(nodeId.holder) ?? [];
  const run = engine.view.get('run', caller.env.LAYBY_RUN ?? '');
  // A task inherits the variable from a run that added it.
  if (!run || run.task !== inside?.task) return [...holders, inside ? nodeId.task(inside.task) : ITS_OWNER];
  return [...new Set([...holders, nodeId.run(run.id), ...(run.within ?? [])])];
}
