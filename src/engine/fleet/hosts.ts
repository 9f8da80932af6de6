import { type FailureKind, LaybyError } from '../../domain/errors';
import { type Host, newHost } from '../../domain/fleet/host';
import type { Lease } from '../../domain/lease/lease';
import { canServe } from '../../domain/lease/placement';
import { localTime } from '../../domain/time';
import type { Engine } from '../engine';
import { hostFacts } from './facts';

/** The fleet's hosts, this one first. With the embedded server it is the only one. */
export function hostsOf({ view, host: self }: Engine): Host[] {
  const others = view.list('host').filter(({ name, state }) => name !== self && state !== 'forgotten');
  others.sort((a, b) => a.name.localeCompare(b.name));
  return [view.get('host', self) ?? newHost(hostFacts(self, '', 0)), ...others];
}

/** The hosts that could ever run a stack for the host `asker`, this one first. */
export function eligibleHosts(
  engine: Engine,
  { pool, units }: Pick<Lease, 'pool' | 'units'>,
  asker = engine.host,
): Host[] {
  const hosts = hostsOf(engine);
  const { pools } = engine;
  const caller = hosts.find(({ name }) => name === asker);
  const fits = ({ name }: Host): boolean => pools.scopes.settingsOf(pools.idOf(pool, name)).capacity >= units;
  return hosts.filter((host) => caller && canServe(host, caller) && fits(host));
}

/** Finds a host by name, ignoring case. */
export function findHost(engine: Engine, name: string, kind: FailureKind = 'not_found'): Host {
  const hosts = hostsOf(engine);
  const found =
    hosts.find((host) => host.name === name) ?? hosts.find((host) => host.name.toLowerCase() === name.toLowerCase());
  if (found) return found;
  const message = `There is no host "${name}"; the hosts are ${hosts.map((host) => host.name).join(', ')}.`;
  throw new LaybyError(kind, message, { code: 'UNKNOWN_HOST', recovery: 'layby host list' });
}

/** Refuses new work that a draining host would never start. */
export function requireUndrained({ view, host: self }: Engine, name: string = self): void {
  if (!view.get('host', name)?.draining) return;
  throw new LaybyError('not_allowed', `The host ${name} is draining, and takes no new work.`, {
    code: 'HOST_DRAINING',
    recovery: `layby host drain ${name} --undo`,
  });
}

/** Tells the user what to do about a silent host. */
export const silentHostAdvice = ({ name, stale_since }: Host): string =>
  `The host ${name} has been silent since ${localTime(stale_since ?? Date.now())}; run \`layby start\` there, or \`layby host forget ${name}\` if it is gone for good.`;

export const isSilent = ({ view, host: self }: Engine, name: string): boolean =>
  name !== self && Boolean(view.get('host', name)?.stale_since);

/** Throws if the host is silent. `sent`: the request was already sent, and may be applied when the host returns. */
export function requireLive(engine: Engine, name: string, sent = false): void {
  const host = engine.view.get('host', name);
  if (!host || !isSilent(engine, name)) return;
  const fields = { host: name, may_still_apply: sent || undefined, ...staleMarkers(engine, [name]) };
  throw new LaybyError('unreachable', silentHostAdvice(host), {
    code: 'HOST_SILENT',
    recovery: 'layby host list',
    fields,
  });
}

/** Receipt fields that mark capacity data as stale, if any of these hosts is silent. */
export function staleMarkers(engine: Engine, names: string[]): Record<string, unknown> | undefined {
  const silent = hostsOf(engine).filter(({ name }) => names.includes(name) && isSilent(engine, name));
  if (silent.length === 0) return undefined;
  return {
    capacity_source_stale: true,
    capacity_source_sustained: silent.some(({ sustained }) => sustained) || undefined,
    stale_since: Object.fromEntries(silent.map(({ name, stale_since }) => [name, stale_since])),
  };
}
