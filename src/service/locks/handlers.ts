import { LaybyError } from '../../domain/errors';
import { lockCommand } from '../../domain/next-commands';
import { poolNameOf } from '../../domain/pool/messages';
import { HOST_LOST } from '../../domain/pool/queue';
import type { Ticket } from '../../domain/pool/ticket';
import type { lockOperations } from '../../operations/locks';
import type { Context, Handlers } from '../context';
import { ownerOf } from '../owner';
import { reportPools } from '../pools/reports';
import { clearLock } from './clear';
import { acquireLock, enterLock } from './take';

/** Removes the caller's lock tickets that `matches` accepts. Leases and agent slots have their own commands. */
async function removeOwnTickets(
  context: Context,
  { name, owner: explicitOwner }: { name: string; owner?: string },
  why: string,
  matches: (ticket: Ticket) => boolean,
): Promise<{ name: string; tickets: string[] }> {
  const { pools, host } = context.engine;
  const owner = ownerOf(context.caller, explicitOwner);
  const ticketsIn = (id: string): Ticket[] =>
    pools
      .line(id)
      .all()
      .filter((ticket) => ticket.owner === owner && ticket.kind !== 'lease' && ticket.kind !== 'agent');
  const isHere = (ticket: Ticket): boolean => ticket.host === host;
  // A wait can claim another host's lock.
  const poolsWithName = [pools.idOf(name), ...pools.ids().filter((id) => poolNameOf(id) === name)];
  const pool = poolsWithName.find((id) => ticketsIn(id).some(isHere)) ?? pools.idOf(name);
  // Two hosts can have a worktree at the same path, so another host's tickets count only with an explicit owner.
  const all = ticketsIn(pool);
  const own = explicitOwner && !all.some(isHere) ? all : all.filter(isHere);
  const tickets = own.filter(matches).map(({ id }) => id);
  if (tickets.length === 0 && own.length > 0) {
    const running = own.every(({ kind }) => kind === 'run');
    const message = running
      ? `"${name}" is held by a running command, and is free when that ends.`
      : `"${name}" is already granted to ${owner}.`;
    throw new LaybyError('not_allowed', message, {
      recovery: running ? 'layby lock list' : lockCommand('release', name, { owner: explicitOwner }),
    });
  }
  if (tickets.length > 0) await pools.apply(pool, ...tickets.map((id) => ({ do: 'leave' as const, id, why })));
  return { name, tickets };
}

const inLine = ({ standing }: Ticket): boolean => standing.state !== 'granted';

export const lockHandlers: Handlers<typeof lockOperations> = {
  'lock enter': enterLock,
  'lock acquire': acquireLock,
  'lock clear': clearLock,
  async 'lock leave'({ name, ticket }, { engine: { pools } }) {
    const line = await pools.apply(pools.idOf(name), { do: 'leave', id: ticket, why: 'released' });
    return { lost: line.whyGone(ticket) === HOST_LOST || undefined };
  },
  'lock release': (input, context) =>
    removeOwnTickets(
      context,
      input,
      'its owner released it',
      (ticket) => inLine(ticket) || ticket.kind !== 'run' || !ticket.process,
    ),
  'lock cancel': (input, context) =>
    removeOwnTickets(context, input, 'it was cancelled', (ticket) => inLine(ticket) || ticket.unattended === true),
  'lock list': async ({ limit }, context) => ({ locks: reportPools(context, limit) }),
};
