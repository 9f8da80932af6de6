import { ITS_OWNER, nodeOf } from '../domain/wait-nodes';
import type { Context } from './context';

/** What stands still while this call waits: the commands around it, its recorded run, and its task or its owner. */
export function withinOf({ engine, caller, inside }: Context): string[] {
  const holders = caller.env.LAYBY_TICKET?.split(',').filter(Boolean).map(nodeOf.holder) ?? [];
  const run = engine.view.get('run', caller.env.LAYBY_RUN ?? '');
  // A task inherits the variable from a run that added it.
  if (!run || run.task !== inside?.task) return [...holders, inside ? nodeOf.task(inside.task) : ITS_OWNER];
  return [...new Set([...holders, nodeOf.run(run.id), ...(run.within ?? [])])];
}
