import { workflowIdOf } from '../../domain/records';
import { log } from '../../system/log';
import type { Engine } from '../engine';
import type { Reactor } from '../reactor';
import { whileNeeded } from '../reactor';
import { hasWaiter } from './waiters';

interface Renewable {
  id: string;
  expires: number;
  renew(): Promise<unknown>;
}

/** The locks and active leases of these owners that expire unless renewed. */
function renewablesOf({ pools, view, workflows, host: self }: Engine, owners: Set<string>): Renewable[] {
  const locks = pools.ids().flatMap((pool) =>
    [...pools.line(pool).holders.values()].flatMap(({ id, owner, host, standing }) => {
      const expires = standing.state === 'granted' && host === self && owners.has(owner) && standing.expires;
      return expires ? { id, expires, renew: () => pools.apply(pool, { do: 'amend', id }) } : [];
    }),
  );
  const leases = view.list('lease').flatMap(({ id, owner, state, expires_at, host, origin = host }) => {
    if (state !== 'active' || !expires_at || origin !== self || !owners.has(owner)) return [];
    const sender = { request: `heartbeat-${expires_at}`, by: 'a wait' };
    const renew = (): Promise<void> => workflows.signalIfOpen(workflowIdOf('lease', id), 'touch', sender);
    return { id, expires: Date.parse(expires_at), renew };
  });
  return [...locks, ...leases];
}

/**
 * `wait --heartbeat`: renews what the owner holds, each time half of what was left has passed.
 * A wait whose waiter has died keeps nothing alive.
 */
export const keepOwnersAlive: Reactor = (engine) => {
  const { view, host } = engine;
  const heartbeatWaits = new Set<string>();
  let renewals = new Map<string, { expires: number; at: number }>();

  function trackWait({ id }: { id: string }): void {
    const entry = view.entry('wait', id);
    if (entry?.open && entry.value.heartbeat && !entry.value.over && entry.value.host === host) heartbeatWaits.add(id);
    else heartbeatWaits.delete(id);
  }
  view.on('wait', trackWait);
  view.entries('wait').forEach(trackWait);

  function renewDue(): void {
    const waits = [...heartbeatWaits].flatMap((id) => view.get('wait', id) ?? []).filter(hasWaiter);
    const [now, before] = [Date.now(), renewals];
    renewals = new Map();
    if (waits.length === 0) return;
    for (const { id, expires, renew } of renewablesOf(engine, new Set(waits.map(({ owner }) => owner)))) {
      const known = before.get(id);
      const due = !known || (known.expires === expires && known.at <= now);
      if (due) renew().catch((error) => log(`could not renew ${id}`, error));
      renewals.set(id, due || known.expires !== expires ? { expires, at: (now + expires) / 2 } : known);
    }
  }

  whileNeeded(engine, 'wait', 250, () => {
    renewDue();
    return heartbeatWaits.size > 0;
  });
};
