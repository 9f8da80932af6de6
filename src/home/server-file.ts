// Describes the home's last server. If the file exists, the home has had a database.
import type { ProcessId } from '../domain/process';
import { readJson, readOrDiscard, writeJson } from '../system/files';
import { inHome } from '../system/paths';

export const SERVER_FILE = 'server.json';

export interface ServerInfo extends ProcessId {
  port: number;
  flags: string[];
}

/** A damaged file only means that the server is not adopted; the next start rewrites it. */
export function lastServer(): ServerInfo | undefined {
  try {
    return readJson<ServerInfo>(inHome(SERVER_FILE));
  } catch {
    return undefined;
  }
}

export function saveServerInfo(server: ServerInfo): void {
  // Logs and removes the file if it is damaged.
  readOrDiscard(inHome(SERVER_FILE));
  writeJson(inHome(SERVER_FILE), server);
}
