import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { capacityOf, lastValidConfig } from '../../config/home-config';
import type { HostInfo } from '../../domain/fleet/host';
import { BUILD } from '../../system/build';
import { inHome } from '../../system/paths';
import { readProc } from '../../system/processes/identity';
import { HAS_PROC } from '../../system/processes/ps';

const machineId = (): string =>
  HAS_PROC ? `${readProc('sys/kernel/random/boot_id').trim()} ${readlinkSync('/proc/self/ns/net')}` : hostname();

/** The facts that this daemon publishes about its host, from the current config.yaml. */
export function hostFacts(name: string, homeId: string, epoch: number): HostInfo {
  const config = lastValidConfig();
  const { address = null, silent_after, sustained_after, lock_expiry } = config.fleet;
  const pools = ['agents', 'stacks', ...Object.keys(config.pools)].map((pool) => [
    pool,
    { capacity: capacityOf(config, pool), scope: config.pools[pool]?.scope ?? 'host' },
  ]);
  return {
    name,
    home: { id: homeId, path: inHome() },
    epoch,
    version: BUILD.version,
    address,
    machine: machineId(),
    pools: Object.fromEntries(pools),
    limits: { ageing: config.queue.ageing, silent_after, sustained_after, lock_expiry },
  };
}
