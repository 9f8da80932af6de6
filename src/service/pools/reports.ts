import { poolNameOf, poolScopeOf } from '../../domain/pool/messages';
import { holdersOf, type PoolReport, placesOf } from '../../domain/pool/report';
import type { Ticket } from '../../domain/pool/ticket';
import type { Engine } from '../../engine/engine';
import { isAlive } from '../../system/processes/identity';
import type { Context } from '../context';

/** Why a holder is known to be gone; undefined if it is alive or its state is unknown. */
function stalenessOf({ host, view }: Engine, ticket: Ticket): string | undefined {
  const silent = ticket.host !== host && view.get('host', ticket.host)?.stale_since;
  if (silent) return `its host ${ticket.host} is silent`;
  if (ticket.host !== host || !ticket.process || isAlive(ticket.process)) return undefined;
  return `its process ${ticket.process.pid} has ended`;
}

/** Every pool that is configured or in use, with the first `places` of its line. */
export function reportPools({ engine, config }: Context, places: number): PoolReport[] {
  const { pools } = engine;
  const configured = ['agents', 'stacks', ...Object.keys(config.pools)].map((name) => pools.idOf(name));
  const forgotten = (id: string): boolean => engine.view.get('host', poolScopeOf(id))?.state === 'forgotten';
  const inUse = pools.ids().filter((id) => pools.line(id).used + pools.line(id).places.length > 0 && !forgotten(id));
  return [...new Set([...configured, ...inUse])].map((id) => {
    const line = pools.line(id);
    return {
      name: poolNameOf(id),
      scope: poolScopeOf(id),
      capacity: line.settings.capacity,
      used: line.used,
      holders: holdersOf(line, Date.now(), (ticket) => stalenessOf(engine, ticket)),
      queue: placesOf(line, places),
      queue_length: line.places.length,
    };
  });
}
