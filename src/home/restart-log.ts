// Kept in the home, because a daemon that has restarted itself must say so, and must not do it again at once.
import type { Restart } from '../domain/health';
import { DAY } from '../domain/time';
import { readJson, writeJson } from '../system/files';
import { log } from '../system/log';
import { inHome } from '../system/paths';

const path = (): string => inHome('restarts.json');

export const ofLastDay = (restarts: Restart[]): Restart[] =>
  restarts.filter(({ at }) => Date.parse(at) > Date.now() - DAY);

export function readRestarts(): Restart[] {
  try {
    return ofLastDay(readJson<Restart[]>(path()) ?? []);
  } catch (error) {
    log(`${path()} cannot be read, and is started afresh`, error);
    return [];
  }
}

export const saveRestarts = (restarts: Restart[]): void => writeJson(path(), restarts);
