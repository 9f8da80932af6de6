import type { HostReport } from '../../domain/fleet/host';
import { localTime } from '../../domain/time';
import { paint, table } from '../terminal';

const stateOf = ({ state, stale_since }: HostReport): string =>
  stale_since ? paint('yellow', `${state} since ${localTime(stale_since)}`) : state;

const poolsOf = ({ pools }: HostReport): string =>
  pools
    .map(({ name, used, capacity, queue_length: line }) => `${name} ${used}/${capacity}${line > 0 ? ` +${line}` : ''}`)
    .join(' · ');

export const renderHosts = (hosts: HostReport[]): string =>
  table(
    hosts.map((host) => [
      host.self ? `${host.name} (here)` : host.name,
      stateOf(host),
      host.address ?? '-',
      String(host.open_tasks),
      poolsOf(host),
    ]),
    ['HOST', 'STATE', 'ADDRESS', 'TASKS', 'POOLS'],
  );
