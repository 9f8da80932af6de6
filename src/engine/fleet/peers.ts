// How each live host reacts to changes in the other hosts.
import type { Host } from '../../domain/fleet/host';
import { FLEET, poolScopeOf } from '../../domain/pool/messages';
import { HOST_LOST } from '../../domain/pool/queue';
import type { Ticket } from '../../domain/pool/ticket';
import { workflowIdOf } from '../../domain/records';
import type { Engine } from '../engine';
import type { Reactor } from '../reactor';
import { every } from '../reactor';
import { retryUntilDone } from '../temporal/errors';
import type { ViewEntry } from '../view/view';

const RECONCILE_INTERVAL_MS = 30_000;

export const fleetPools = ({ pools }: Engine): string[] => pools.ids().filter((id) => poolScopeOf(id) === FLEET);

/** A silent host may still run its stacks and agents, so only its locks expire. A forgotten host loses every ticket. */
function shouldRevoke({ view, host: self }: Engine, { host: name, kind, standing }: Ticket): boolean {
  const host = name === self ? undefined : view.get('host', name);
  if (host?.state === 'forgotten') return true;
  return Boolean(host?.locks_expired) && standing.state === 'granted' && kind !== 'lease' && kind !== 'agent';
}

/** Makes the pools skip silent and draining hosts, and revokes the tickets that such hosts have lost. */
export async function reconcilePools(engine: Engine): Promise<void> {
  const { pools, loader } = engine;
  await pools.reconfigure();
  for (const id of fleetPools(engine)) {
    const candidates = pools
      .line(id)
      .all()
      .filter((ticket) => shouldRevoke(engine, ticket));
    // Read the hosts again: this host may be the one that was offline, with a stale view.
    for (const host of new Set(candidates.map((ticket) => ticket.host))) await loader.read(workflowIdOf('host', host));
    const lost = candidates.filter((ticket) => shouldRevoke(engine, ticket));
    if (lost.length > 0) await pools.apply(id, ...lost.map(({ id }) => ({ do: 'leave' as const, id, why: HOST_LOST })));
  }
}

const presenceOf = ({ state, epoch }: Host): string => `${state} ${epoch}`;

export const followPeers: Reactor = (engine) => {
  const { view, loader, stopping } = engine;
  const presence = new Map(view.list('host').map((host) => [host.name, presenceOf(host)]));
  const reconcile = (): void => void retryUntilDone('settle the pools', stopping, () => reconcilePools(engine));

  // A forgotten host's open workflows can never progress, so they are hidden.
  const hideIfHostForgotten = (entry: ViewEntry | undefined): void => {
    const host = entry?.open && 'host' in entry.value ? String(entry.value.host) : engine.host;
    if (entry && host !== engine.host && view.get('host', host)?.state === 'forgotten')
      view.remove(entry.kind, entry.id);
  };

  view.on('host', ({ id }) => {
    const host = view.get('host', id);
    reconcile();
    if (!host || presence.get(id) === presenceOf(host)) return;
    presence.set(id, presenceOf(host));
    view.entries().forEach(hideIfHostForgotten);
    // A daemon that crashed or was cut off may have stored changes without sending hints for them.
    void retryUntilDone('read the fleet afresh', stopping, () => loader.load());
  });
  view.on('*', ({ kind, id }) => kind === 'pool' || hideIfHostForgotten(view.entry(kind, id)));
  view.entries().forEach(hideIfHostForgotten);
  every(engine, RECONCILE_INTERVAL_MS, reconcile);
  reconcile();
};
