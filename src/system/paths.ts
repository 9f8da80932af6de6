import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** The installed package's own folder. */
export const PACKAGE_ROOT: string = resolve(__dirname, '../..');
export const CLI_PATH: string = join(PACKAGE_ROOT, 'dist/layby.js');

export const homeOf = (env: NodeJS.ProcessEnv = process.env): string =>
  resolve(env.LAYBY_HOME || join(env.HOME || homedir(), '.layby'));

/** A path inside this process's home. */
export const inHome = (...parts: string[]): string => join(homeOf(), ...parts);

const MAX_SOCKET_PATH_BYTES = 100;

/** A folder under /tmp, for what cannot be reached by the home's own path. */
export function shortPathFolder(home: string = homeOf()): string {
  const { createHash } = require('node:crypto') as typeof import('node:crypto');
  return `/tmp/layby-${process.getuid?.()}-${createHash('sha256').update(home).digest('hex').slice(0, 20)}`;
}

/** A socket's path is limited to about 104 bytes, so a deep home keeps its socket elsewhere. */
export function socketPath(home: string = homeOf()): string {
  const inside = join(home, 'socket', 'daemon.sock');
  return Buffer.byteLength(inside) <= MAX_SOCKET_PATH_BYTES ? inside : join(shortPathFolder(home), 'daemon.sock');
}

/** Where Linux programs keep the user's settings. */
export const configFolder = (): string => process.env.XDG_CONFIG_HOME || join(homedir(), '.config');

/** Whether this process's home is the one that a process with no `LAYBY_HOME` would use. */
export const isDefaultHome = (): boolean => homeOf() === homeOf({ HOME: process.env.HOME });
