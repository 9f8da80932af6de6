import { connect, createServer } from 'node:net';
import { errorCode } from './files';

// On macOS a listener on one address does not stop another from binding all of them, so each is tried.
const ADDRESSES = ['127.0.0.1', '0.0.0.0', '::1', '::'];

/** Whether something listens on a port. It binds the port for a moment, so it is not for a stack that is starting. */
export async function isPortInUse(port: number): Promise<boolean> {
  for (const host of ADDRESSES) {
    const taken = await new Promise<boolean>((resolve) => {
      const server = createServer((socket) => socket.destroy());
      server.once('error', (error) => resolve(errorCode(error) === 'EADDRINUSE'));
      server.listen({ port, host }, () => server.close(() => resolve(false)));
    });
    if (taken) return true;
  }
  return false;
}

/** Whether one of a stack's own ports takes a connection. */
export const acceptsConnections = (port: number): Promise<boolean> =>
  new Promise((resolve) => {
    const socket = connect({ port, host: 'localhost', autoSelectFamily: true, timeout: 2000 }, () => {
      resolve(true);
      // A reset could crash a simple server.
      socket.end().resume();
    });
    socket.on('timeout', () => socket.destroy()).on('error', () => {});
    socket.once('close', () => resolve(false));
  });

export const freePort = (): Promise<number> =>
  new Promise((resolve, reject) => {
    const probe = createServer().once('error', reject);
    probe.listen(0, '127.0.0.1', () => {
      const { port } = probe.address() as { port: number };
      probe.close(() => resolve(port));
    });
  });
