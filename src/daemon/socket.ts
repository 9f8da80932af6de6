import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import type { Progress } from '../domain/caller';
import { type Failure, LaybyError, toFailure } from '../domain/errors';
import type { Daemon } from '../service/context';
import { invoke } from '../service/invoke';
import { shouldYieldToBuild } from '../system/build';
import { log } from '../system/log';
import { makeOwnFolder } from '../system/own-folder';
import { socketPath } from '../system/paths';
import { onRequest, type SocketRequest, sendLine } from './protocol';

const ENDING: Failure = { kind: 'unreachable', code: 'DAEMON_ENDING', message: 'The daemon is ending.' };

/** Serves the table of operations on the home's socket. */
export async function listen(daemon: Daemon): Promise<void> {
  const path = socketPath();
  makeOwnFolder(dirname(path));
  rmSync(path, { force: true });
  const server = createServer((socket) => {
    socket.on('error', () => {});
    onRequest(socket, (line) => void serve(daemon, socket, line));
  });
  await once(server.listen({ path, backlog: 4096 }), 'listening');
  chmodSync(path, 0o600);
  daemon.engine.stopping.addEventListener('abort', () => server.close());
}

async function serve(daemon: Daemon, socket: Socket, line: string): Promise<void> {
  const disconnected = new AbortController();
  socket.once('close', () => disconnected.abort());
  const { stopping } = daemon.engine;
  try {
    const { build, ...request } = JSON.parse(line) as SocketRequest;
    if (build && !stopping.aborted && shouldYieldToBuild(build)) {
      log(`making way for layby ${build.version} (${build.id})`);
      void daemon.end({ keepServer: true });
    }
    stopping.throwIfAborted();
    const progress = (update: Progress): void => sendLine(socket, { progress: update });
    sendLine(socket, { result: await invoke(daemon, { ...request, signal: disconnected.signal, progress }) });
  } catch (error) {
    if (!(error instanceof LaybyError) && !disconnected.signal.aborted && !stopping.aborted)
      log('an operation failed', error);
    sendLine(socket, { failure: stopping.aborted ? ENDING : toFailure(error) });
  }
  socket.end();
}
