import type { TicketRequest, TicketStanding } from '../domain/pool/ticket';
import type { Engine } from '../engine/engine';

/** The state of a workflow's ticket, or why it has none. */
export type TicketPlace = (TicketStanding | { state: 'gone'; why: string }) & { paused?: true };

export interface PoolActivities {
  /** Joins a pool, given by its id or by this host's name for it, or finds the place already taken. */
  joinPool(pool: string, ticket: Omit<TicketRequest, 'host'>): Promise<TicketPlace>;
  /** Rereads the ticket after a nudge. Unlike joining, it never resumes a held place or restores a removed one. */
  placeInPool(pool: string, ticket: string): Promise<TicketPlace>;
  leavePool(pool: string, ticket: string): Promise<void>;
}

export function poolActivities(engine: Engine): PoolActivities {
  const { pools, host } = engine;
  const idOf = (pool: string): string => (pool.includes('/') ? pool : pools.idOf(pool));
  function placeOf(poolId: string, ticket: string): TicketPlace {
    const line = pools.line(poolId);
    const place = line.get(ticket)?.standing ?? { state: 'gone', why: line.whyGone(ticket) ?? 'it left the queue' };
    return { ...place, paused: line.settings.paused };
  }
  return {
    async joinPool(pool, ticket) {
      await pools.apply(idOf(pool), { do: 'join', ticket: { ...ticket, host } });
      return placeOf(idOf(pool), ticket.id);
    },
    async placeInPool(pool, ticket) {
      const id = idOf(pool);
      if (placeOf(id, ticket).state !== 'granted') await pools.apply(id);
      return placeOf(id, ticket);
    },
    async leavePool(pool, ticket) {
      await pools.apply(idOf(pool), { do: 'leave', id: ticket, why: 'released' });
    },
  };
}
