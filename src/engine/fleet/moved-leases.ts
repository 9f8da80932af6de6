import { poolScopeOf } from '../../domain/pool/messages';
import { workflowIdOf } from '../../domain/records';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';

/** Removes from this host's pools the places of leases that were moved away while it was silent. */
export const dropMovedLeases: Reactor = (engine) => {
  const { pools, view, loader, host, stopping } = engine;
  const busy = new Set<string>();
  const hasMoved = (pool: string, id: string): boolean => (view.get('lease', id)?.pool_id ?? pool) !== pool;

  async function drop(pool: string, id: string): Promise<void> {
    // The view may not show yet that a lease has just moved here.
    await loader.read(workflowIdOf('lease', id));
    if (hasMoved(pool, id)) await pools.apply(pool, { do: 'leave', id, why: 'released' });
  }

  function checkPools(): void {
    for (const pool of pools.ids().filter((id) => poolScopeOf(id) === host)) {
      for (const { id, kind } of pools.line(pool).all()) {
        if (kind !== 'lease' || busy.has(id) || !hasMoved(pool, id)) continue;
        busy.add(id);
        void retryUntilDone(`drop the place of ${id}`, stopping, () => drop(pool, id)).then(() => busy.delete(id));
      }
    }
  }

  for (const topic of ['lease', 'pool']) view.on(topic, checkPools);
  checkPools();
};
