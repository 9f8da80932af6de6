import { poolScopeOf } from '../../domain/pool/messages';
import { workflowIdOf } from '../../domain/records';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';

/** Gives up, in this host's pools, the places of leases that were moved away while it was silent. */
export const dropMovedLeases: Reactor = (engine) => {
  const { pools, view, loader, host, stopping } = engine;
  const busy = new Set<string>();
  const hasLeft = (pool: string, id: string): boolean => (view.get('lease', id)?.pool_id ?? pool) !== pool;

  async function drop(pool: string, id: string): Promise<void> {
    // A lease that has just moved here may be ahead of the view.
    await loader.read(workflowIdOf('lease', id));
    if (hasLeft(pool, id)) await pools.apply(pool, { do: 'leave', id, why: 'released' });
  }

  function look(): void {
    for (const pool of pools.ids().filter((id) => poolScopeOf(id) === host)) {
      for (const { id, kind } of pools.line(pool).all()) {
        if (kind !== 'lease' || busy.has(id) || !hasLeft(pool, id)) continue;
        busy.add(id);
        void retryUntilDone(`drop the place of ${id}`, stopping, () => drop(pool, id)).then(() => busy.delete(id));
      }
    }
  }

  for (const topic of ['lease', 'pool']) view.on(topic, look);
  look();
};
