import { LaybyError } from '../../domain/errors';
import type { Ticket } from '../../domain/pool/ticket';
import { isAlive } from '../../system/processes/identity';
import { endMarkedProcesses, endProcesses } from '../../system/processes/marks';
import type { Context } from '../context';

/** Why a holder may not be cleared, if there is a reason. */
function reasonNotToClear({ engine, caller }: Context, ticket: Ticket, force: boolean): string | undefined {
  const { kind, owner, host, process: holder } = ticket;
  if (kind === 'lease') return `it is held by a stack of ${owner}; end that with \`layby stack cancel\``;
  if (kind === 'agent') return `it is held by the task ${ticket.task}; end that with \`layby task cancel\``;
  if (!holder) return force ? undefined : `${owner} has acquired it, and its age has not run out`;
  if (host !== engine.host) return `its holder runs on the host ${host}; clear it there`;
  if (!isAlive(holder)) return undefined;
  const own = holder.pid === process.pid || holder.pid === caller.pid || caller.env.LAYBY_TICKET?.includes(ticket.id);
  if (own) return 'its holder is this very command, or layby itself';
  return force ? undefined : `its holder ${owner} (pid ${holder.pid}) is alive`;
}

export async function clearLock(
  { name, force }: { name: string; force: boolean },
  context: Context,
): Promise<{ name: string; tickets: string[] }> {
  const { pools } = context.engine;
  const pool = pools.idOf(name);
  const holders = [...pools.line(pool).holders.values()];
  for (const ticket of holders) {
    const reason = reasonNotToClear(context, ticket, force);
    const recovery = reasonNotToClear(context, ticket, true) ? undefined : `layby lock clear ${name} --force`;
    if (reason)
      throw new LaybyError('not_allowed', `"${name}" was not cleared: ${reason}.`, { code: 'HOLDER_ALIVE', recovery });
  }
  for (const { id, process: holder } of holders) {
    const ended = await Promise.all([endMarkedProcesses(id), endProcesses(holder ? [holder] : [])]);
    if (ended.includes(false))
      throw new LaybyError('not_allowed', `The holder of "${name}" (pid ${holder?.pid}) could not be ended.`);
  }
  const tickets = holders.map(({ id }) => id);
  if (tickets.length > 0)
    await pools.apply(pool, ...tickets.map((id) => ({ do: 'leave' as const, id, why: 'it was cleared' })));
  return { name, tickets };
}
