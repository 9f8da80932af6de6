import type { Host, HostReport } from '../../domain/fleet/host';
import { isFinished } from '../../domain/task/task';
import type { Engine } from '../../engine/engine';
import { hostsOf } from '../../engine/fleet/hosts';

export function reportHost({ view, pools, host: self }: Engine, host: Host): HostReport {
  const { name, draining, address, version } = host;
  const own = Object.entries(host.pools).filter(([, { scope }]) => scope === 'host');
  return {
    name,
    draining,
    address,
    version,
    self: name === self,
    state: host.state === 'live' && draining ? 'draining' : host.state,
    stale_since: host.stale_since ?? undefined,
    locks_expire_at: host.locks_expire_at ?? undefined,
    pools: own.map(([pool, { capacity }]) => {
      const { used, places } = pools.line(`${name}/${pool}`);
      return { name: pool, capacity, used, queue_length: places.length };
    }),
    open_tasks: view.list('task').filter((task) => task.host === name && !isFinished(task)).length,
  };
}

export const reportHosts = (engine: Engine): HostReport[] => hostsOf(engine).map((host) => reportHost(engine, host));
