// What every live host does about the others.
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

const LOOK_EVERY_MS = 30_000;

export const fleetPools = ({ pools }: Engine): string[] => pools.ids().filter((id) => poolScopeOf(id) === FLEET);

/** A silent host may still run its stacks and agents, so only its locks run out; a forgotten one loses all. */
function isForfeit({ view, host: self }: Engine, { host: name, kind, standing }: Ticket): boolean {
  const host = name === self ? undefined : view.get('host', name);
  if (host?.state === 'forgotten') return true;
  return Boolean(host?.locks_expired) && standing.state === 'granted' && kind !== 'lease' && kind !== 'agent';
}

/** Has the pools pass over silent and draining hosts, and takes back what is forfeit. */
export async function reconcilePools(engine: Engine): Promise<void> {
  const { pools, loader } = engine;
  await pools.reconfigure();
  for (const id of fleetPools(engine)) {
    const suspects = pools
      .line(id)
      .all()
      .filter((ticket) => isForfeit(engine, ticket));
    // This host may be the one that was away, with a view to match.
    for (const host of new Set(suspects.map((ticket) => ticket.host))) await loader.read(workflowIdOf('host', host));
    const lost = suspects.filter((ticket) => isForfeit(engine, ticket));
    if (lost.length > 0) await pools.apply(id, ...lost.map(({ id }) => ({ do: 'leave' as const, id, why: HOST_LOST })));
  }
}

const presenceOf = ({ state, epoch }: Host): string => `${state} ${epoch}`;

export const followPeers: Reactor = (engine) => {
  const { view, loader, stopping } = engine;
  const presence = new Map(view.list('host').map((host) => [host.name, presenceOf(host)]));
  const settle = (): void => void retryUntilDone('settle the pools', stopping, () => reconcilePools(engine));

  // Nothing will ever move a forgotten host's open work, so it is not shown.
  const hide = (entry: ViewEntry | undefined): void => {
    const host = entry?.open && 'host' in entry.value ? String(entry.value.host) : engine.host;
    if (entry && host !== engine.host && view.get('host', host)?.state === 'forgotten')
      view.remove(entry.kind, entry.id);
  };

  view.on('host', ({ id }) => {
    const host = view.get('host', id);
    settle();
    if (!host || presence.get(id) === presenceOf(host)) return;
    presence.set(id, presenceOf(host));
    view.entries().forEach(hide);
    // A daemon that crashed or was cut off may have stored changes without telling of them.
    void retryUntilDone('read the fleet afresh', stopping, () => loader.load());
  });
  view.on('*', ({ kind, id }) => kind === 'pool' || hide(view.entry(kind, id)));
  view.entries().forEach(hide);
  every(engine, LOOK_EVERY_MS, settle);
  settle();
};
