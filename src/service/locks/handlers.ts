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

/** Removes the caller's lock tickets that `wanted` picks. Leases and agent slots have commands of their own. */
async function removeOwn(
  context: Context,
  { name, owner: stated }: { name: string; owner?: string },
  why: string,
  wanted: (ticket: Ticket) => boolean,
): Promise<{ name: string; tickets: string[] }> {
  const { pools, host } = context.engine;
  const owner = ownerOf(context.caller, stated);
  const ticketsIn = (id: string): Ticket[] =>
    pools
      .line(id)
      .all()
      .filter((ticket) => ticket.owner === owner && ticket.kind !== 'lease' && ticket.kind !== 'agent');
  const isHere = (ticket: Ticket): boolean => ticket.host === host;
  // A wait can claim another host's lock.
  const namesakes = [pools.idOf(name), ...pools.ids().filter((id) => poolNameOf(id) === name)];
  const pool = namesakes.find((id) => ticketsIn(id).some(isHere)) ?? pools.idOf(name);
  // Two machines can have a worktree at one path, so another host's tickets are meant only if the owner is named.
  const all = ticketsIn(pool);
  const own = stated && !all.some(isHere) ? all : all.filter(isHere);
  const tickets = own.filter(wanted).map(({ id }) => id);
  if (tickets.length === 0 && own.length > 0) {
    const running = own.every(({ kind }) => kind === 'run');
    const message = running
      ? `"${name}" is held by a running command, and is free when that ends.`
      : `"${name}" is already granted to ${owner}.`;
    throw new LaybyError('not_allowed', message, {
      recovery: running ? 'layby lock list' : lockCommand('release', name, { owner: stated }),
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
    removeOwn(
      context,
      input,
      'its owner released it',
      (ticket) => inLine(ticket) || ticket.kind !== 'run' || !ticket.process,
    ),
  'lock cancel': (input, context) =>
    removeOwn(context, input, 'it was cancelled', (ticket) => inLine(ticket) || ticket.unattended === true),
  'lock list': async ({ limit }, context) => ({ locks: reportPools(context, limit) }),
};
