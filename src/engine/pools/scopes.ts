import { capacityOf, type HomeConfig, lastValidConfig } from '../../config/home-config';
import type { Host } from '../../domain/fleet/host';
import { hostQueue } from '../../domain/fleet/host';
import { FLEET, poolNameOf, poolScopeOf } from '../../domain/pool/messages';
import type { PoolSettings } from '../../domain/pool/ticket';
import { AGENTS } from '../../domain/task/state';
import { currentPause } from '../../home/pause';
import type { View } from '../view/view';

/** Which pool a name means on this host, where it runs, and what its settings are. */
export class PoolScopes {
  constructor(
    private readonly host: string,
    private readonly fleetQueue: string,
    private readonly view: View,
  ) {}

  /** A pool is fleet-wide if any host declares it so, since a lock that only some hosts observe excludes nobody. */
  idOf(name: string, host: string = this.host): string {
    return `${this.fleetDeclarations(name).length > 0 ? FLEET : host}/${name}`;
  }

  /** Whether this host's worker serves the pool, and this host's config affects its settings. */
  governs(id: string): boolean {
    return poolScopeOf(id) === this.host || poolScopeOf(id) === FLEET;
  }

  queueOf(id: string): string {
    return poolScopeOf(id) === FLEET ? this.fleetQueue : hostQueue(poolScopeOf(id));
  }

  /** Every host computes the same settings for a fleet-wide pool: the smallest that any of them declares. */
  settingsOf(id: string, config: HomeConfig = lastValidConfig()): PoolSettings {
    const [name, scope] = [poolNameOf(id), poolScopeOf(id)];
    const hosts = this.view.list('host').filter((host) => scope === FLEET || host.name === scope);
    const names = (test: (host: Host) => boolean): string[] | undefined => {
      const found = hosts.filter(test).map((host) => host.name);
      return found.length > 0 ? found.sort() : undefined;
    };
    const skippedHosts = {
      silent: names((host) => host.state === 'silent' && host.name !== this.host),
      draining: names((host) => host.draining),
    };
    if (scope === this.host && name === AGENTS) {
      const paused = currentPause() && true;
      return { capacity: capacityOf(config, name), ageingMs: config.queue.task_ageing, ...skippedHosts, paused };
    }
    if (scope === this.host)
      return { capacity: capacityOf(config, name), ageingMs: config.queue.ageing, ...skippedHosts };
    const declarations =
      scope === FLEET ? this.fleetDeclarations(name) : hosts.flatMap((host) => settingsDeclaredBy(host, name) ?? []);
    const least = (key: 'capacity' | 'ageingMs'): number =>
      declarations.length > 0 ? Math.min(...declarations.map((settings) => settings[key])) : 1;
    return { capacity: least('capacity'), ageingMs: least('ageingMs'), ...skippedHosts };
  }

  private fleetDeclarations(name: string): PoolSettings[] {
    const config = lastValidConfig();
    const others = this.view
      .list('host')
      .filter((host) => host.name !== this.host && host.state !== 'forgotten' && host.pools[name]?.scope === FLEET)
      .flatMap((host) => settingsDeclaredBy(host, name) ?? []);
    const own = { capacity: capacityOf(config, name), ageingMs: config.queue.ageing };
    return config.pools[name]?.scope === FLEET ? [own, ...others] : others;
  }
}

const settingsDeclaredBy = ({ pools, limits }: Host, name: string): PoolSettings | undefined =>
  Object.hasOwn(pools, name) ? { capacity: pools[name]?.capacity ?? 1, ageingMs: limits.ageing } : undefined;
