// The home's note of its last server. That the file is there shows that the home has had a database.
import type { ProcessId } from '../domain/process';
import { readJson, readOrDiscard, writeJson } from '../system/files';
import { inHome } from '../system/paths';

export const SERVER_FILE = 'server.json';

export interface ServerInfo extends ProcessId {
  port: number;
  flags: string[];
}

/** A damaged note only means that the server is not adopted; the next start writes it anew. */
export function lastServer(): ServerInfo | undefined {
  try {
    return readJson<ServerInfo>(inHome(SERVER_FILE));
  } catch {
    return undefined;
  }
}

export function saveServerInfo(server: ServerInfo): void {
  // Names a damaged note in the log, and clears the way.
  readOrDiscard(inHome(SERVER_FILE));
  writeJson(inHome(SERVER_FILE), server);
}
