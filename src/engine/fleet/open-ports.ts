// Stacks listen on loopback. For one that another host placed here, the daemon forwards its ports from `fleet.address`.
import { once, setMaxListeners } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { lastValidConfig } from '../../config/home-config';
import { LaybyError, messageOf } from '../../domain/errors';
import { isEnding, type Lease } from '../../domain/lease/lease';
import { errorCode } from '../../system/files';
import { log } from '../../system/log';
import type { Reactor } from '../reactor';

const opened = new Map<string, { ready: Promise<unknown>; closer: AbortController }>();

async function forwardPort(host: string, port: number, signal: AbortSignal): Promise<void> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (incoming) => {
    const upstream = connect({ host: 'localhost', port, autoSelectFamily: true, allowHalfOpen: true, noDelay: true });
    const close = (): void => [incoming, upstream].forEach((socket) => void socket.destroy());
    signal.addEventListener('abort', close);
    incoming.once('close', () => signal.removeEventListener('abort', close));
    pipeline(incoming, upstream, incoming, (error) => error && close());
  });
  await once(server.listen({ host, port, signal }), 'listening').catch((error) => {
    // The stack itself listens on every address.
    if (errorCode(error) === 'EADDRINUSE') return;
    const message = `The port ${port} could not be opened at ${host} (${messageOf(error)}); \`fleet.address\` must be one of that machine's own.`;
    throw new LaybyError('lease_failed', message, { code: 'ADDRESS_UNUSABLE' });
  });
}

/** Opens or closes a lease's ports, as its state calls for. */
export async function syncOpenPorts(lease: Lease): Promise<void> {
  const { address } = lastValidConfig().fleet;
  const { id, origin, host, ready_at, ports } = lease;
  const close = (): void => {
    opened.get(id)?.closer.abort();
    opened.delete(id);
  };
  if (!address || /^(localhost|127\.0\.0\.1)$/i.test(address)) return close();
  if ((origin ?? host) === host || !ready_at || isEnding(lease)) return close();
  if (!opened.has(id)) {
    const closer = new AbortController();
    setMaxListeners(0, closer.signal);
    opened.set(id, {
      closer,
      ready: Promise.all(Object.values(ports).map((port) => forwardPort(address, port, closer.signal))),
    });
  }
  await opened.get(id)?.ready.catch((error) => {
    close();
    throw error;
  });
}

export const openPorts: Reactor = ({ view, host }) => {
  const syncLease = ({ id }: { id: string }): void => {
    const lease = view.get('lease', id);
    if (lease?.host === host) syncOpenPorts(lease).catch((error) => log(`could not open the ports of ${id}`, error));
  };
  view.on('lease', syncLease);
  view.entries('lease').forEach(syncLease);
};
