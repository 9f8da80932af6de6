// Which host has room for a stack.
import type { Host } from '../fleet/host';
import type { Line } from '../pool/line';
import type { Lease } from './lease';

/** Whether a stack that `caller` asks for could run on `host`, and be reached there. */
export const canServe = (host: Host, caller: Host): boolean =>
  host.name === caller.name || host.address !== null || host.machine === caller.machine;

/** The units available to a request that arrived at `since`. Idle stacks count as free; earlier waiters go first. */
export function availableUnits(
  line: Line,
  { id, since }: { id: string; since: number },
  leaseOf: (ticket: string) => Lease | undefined,
): number {
  const { capacity } = line.settings;
  const keepsUnits = (ticket: string): boolean => !['idle', 'reaping'].includes(leaseOf(ticket)?.state ?? '');
  const ahead = [
    ...[...line.holders.values()].filter((ticket) => keepsUnits(ticket.id)),
    ...line.places.filter(
      ({ standing, units, rank }) => standing.state === 'waiting' && units <= capacity && rank <= since,
    ),
  ];
  return ahead.reduce((room, ticket) => (ticket.id === id ? room : room - ticket.units), capacity);
}

/** Host names by which a container reaches its own machine. On another host, that is not the caller's machine. */
export const CALLS_BACK = /host\.(docker|containers)\.internal|host-gateway/;

/** A connection's variables with `address` in place of loopback. */
export const withHostAddress = (connection: Record<string, string>, address: string): Record<string, string> => ({
  ...Object.fromEntries(
    Object.entries(connection).map(([name, value]) => [
      name,
      value.replace(/(?<![\w.-])(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?![\w.-])/g, address),
    ]),
  ),
  LAYBY_STACK_HOST: address,
});
