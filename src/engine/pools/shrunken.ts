import { ANY_HOST } from '../../domain/fleet/host';
import { shrunkBelow } from '../../domain/pool/refusals';
import type { Ticket } from '../../domain/pool/ticket';
import { log } from '../../system/log';
import type { Engine } from '../engine';
import { eligibleHosts } from '../fleet/hosts';
import type { Reactor } from '../reactor';
import { whileNeeded } from '../reactor';

const CHECK_DELAY_MS = 250;

/** A `--host any` lease keeps waiting as long as some host is large enough for it to move to. */
function fitsElsewhere(engine: Engine, { id, kind }: Ticket): boolean {
  const lease = kind === 'lease' ? engine.view.get('lease', id) : undefined;
  return lease?.placement === ANY_HOST && eligibleHosts(engine, lease, lease.origin).length > 0;
}

/** Refuses the waiters that ask for more than their pool's current capacity. A held place is refused once resumed. */
export const refuseOversized: Reactor = (engine) => {
  const { pools } = engine;
  whileNeeded(engine, 'pool', CHECK_DELAY_MS, () => {
    let pending = false;
    for (const pool of pools.ids().filter((id) => pools.scopes.governs(id))) {
      const { places, settings } = pools.line(pool);
      const oversized = places.filter(
        ({ standing, units }) => standing.state === 'waiting' && units > settings.capacity,
      );
      pending ||= oversized.length > 0;
      const commands = oversized
        .filter((ticket) => !fitsElsewhere(engine, ticket))
        .map(({ id, units }) => ({ do: 'leave' as const, id, why: shrunkBelow(units, settings.capacity) }));
      if (commands.length > 0)
        pools.apply(pool, ...commands).catch((error) => log(`could not update the pool ${pool}`, error));
    }
    return pending;
  });
};
