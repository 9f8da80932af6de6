// The home's note of its last server. That the file is there shows that the home has had a database.
import type { ProcessId } from '../domain/process';
import { readJson, readOrDiscard, writeJson } from '../home/files';
import { inHome } from '../home/paths';

export const SERVER_FILE = 'server.json';

export interface ServerNote extends ProcessId {
  port: number;
  flags: string[];
}

/** A damaged note only means that the server is not adopted; the next start writes it anew. */
export function lastServer(): ServerNote | undefined {
  try {
    return readJson<ServerNote>(inHome(SERVER_FILE));
  } catch {
    return undefined;
  }
}

export function noteServer(server: ServerNote): void {
  // Names a damaged note in the log, and clears the way.
  readOrDiscard(inHome(SERVER_FILE));
  writeJson(inHome(SERVER_FILE), server);
}
