// Which host has room for a stack.
import type { Host } from '../fleet/host';
import type { Line } from '../pool/line';
import type { Lease } from './lease';

/** Whether a stack that `caller` asks for could run on `host`, and be reached there. */
export const canServe = (host: Host, caller: Host): boolean =>
  host.name === caller.name || host.address !== null || host.machine === caller.machine;

/** The units that a request which arrived at `since` would get: idle stacks give way, and earlier waiters come first. */
export function roomIn(
  line: Line,
  { id, since }: { id: string; since: number },
  leaseOf: (ticket: string) => Lease | undefined,
): number {
  const { capacity } = line.settings;
  const stays = (ticket: string): boolean => !['idle', 'reaping'].includes(leaseOf(ticket)?.state ?? '');
  const takers = [
    ...[...line.holders.values()].filter((ticket) => stays(ticket.id)),
    ...line.places.filter(
      ({ standing, units, rank }) => standing.state === 'waiting' && units <= capacity && rank <= since,
    ),
  ];
  return takers.reduce((room, ticket) => (ticket.id === id ? room : room - ticket.units), capacity);
}

/** Names by which a container reaches the machine that it runs on, which on another host is not the caller's. */
export const CALLS_BACK = /host\.(docker|containers)\.internal|host-gateway/;

/** A connection's variables with `address` in place of loopback. */
export const reachedAt = (connection: Record<string, string>, address: string): Record<string, string> => ({
  ...Object.fromEntries(
    Object.entries(connection).map(([name, value]) => [
      name,
      value.replace(/(?<![\w.-])(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?![\w.-])/g, address),
    ]),
  ),
  LAYBY_STACK_HOST: address,
});
