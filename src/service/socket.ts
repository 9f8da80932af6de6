import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { onLines, type Progress, type Request, send } from '../client/protocol';
import { type Failure, LaybyError, toFailure } from '../domain/errors';
import { log } from '../engine/log';
import { givesWayTo } from '../home/build';
import { makeOwnFolder } from '../home/own-folder';
import { socketPath } from '../home/paths';
import type { Daemon } from './context';
import { invoke } from './invoke';

const ENDING: Failure = { kind: 'unreachable', code: 'DAEMON_ENDING', message: 'The daemon is ending.' };

/** Serves the table of operations on the home's socket. */
export async function listen(daemon: Daemon): Promise<void> {
  const path = socketPath();
  makeOwnFolder(dirname(path));
  rmSync(path, { force: true });
  const server = createServer((socket) => {
    socket.on('error', () => {});
    onLines(socket, (line) => void serve(daemon, socket, line));
  });
  await once(server.listen({ path, backlog: 4096 }), 'listening');
  chmodSync(path, 0o600);
  daemon.engine.stopping.addEventListener('abort', () => server.close());
}

async function serve(daemon: Daemon, socket: Socket, line: string): Promise<void> {
  const gone = new AbortController();
  socket.once('close', () => gone.abort());
  const { stopping } = daemon.engine;
  try {
    const { build, ...request } = JSON.parse(line) as Request;
    if (build && !stopping.aborted && givesWayTo(build)) {
      log(`making way for layby ${build.version} (${build.id})`);
      void daemon.end({ keepServer: true });
    }
    stopping.throwIfAborted();
    const progress = (news: Progress): void => send(socket, { progress: news });
    send(socket, { result: await invoke(daemon, { ...request, signal: gone.signal, progress }) });
  } catch (error) {
    if (!(error instanceof LaybyError) && !gone.signal.aborted && !stopping.aborted) log('an operation failed', error);
    send(socket, { failure: stopping.aborted ? ENDING : toFailure(error) });
  }
  socket.end();
}
