// The embedded server's SQLite file. The server silently creates an empty one if it finds none.

import { copyFileSync, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { unescape as decodePercents } from 'node:querystring';
import { LaybyError } from '../../domain/errors';
import { lastServer, SERVER_FILE } from '../../home/server-file';
import { readRange, syncToDisk, writeAtomic } from '../../system/files';
import { log } from '../../system/log';
import { inHome } from '../../system/paths';

/** Passed to the server as a path relative to the home, because the server puts it in a URI without escaping it. */
export const DATABASE = 'temporal.db';
/** Marker file that exists while the first start creates the tables, which is neither atomic nor resumable. */
const UNFINISHED_MARKER = `${DATABASE}.unfinished`;
const HEADER = 'SQLite format 3\0';
const JOURNAL_SUFFIXES = ['-wal', '-journal'];

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

const isDatabase = (path: string): boolean =>
  statSync(path, { throwIfNoEntry: false })?.isFile() === true &&
  readRange(path, 0, HEADER.length).bytes.toString() === HEADER;

function remove(database: string): void {
  for (const suffix of [...JOURNAL_SUFFIXES, '-shm', '']) rmSync(database + suffix, { force: true });
}

/** Where this home's last server really kept the database, if it was given a path with `#`, `?` or `%` in it. */
function findMisplaced(): { intended: string; actual: string } | undefined {
  const flags = lastServer()?.flags ?? [];
  const intended = flags[flags.indexOf('--db-filename') + 1] ?? '';
  const actual = decodePercents(intended.replace(/[#?].*/s, ''));
  return actual !== intended && sizeOf(inHome(DATABASE)) === 0 && isDatabase(actual) ? { intended, actual } : undefined;
}

/** What is wrong, if a server has run in this home and its database is no longer there. */
export function databaseLoss(): { problem: string; fix: string } | undefined {
  const path = inHome(DATABASE);
  if (!existsSync(inHome(SERVER_FILE)) || isDatabase(path) || findMisplaced()) return undefined;
  const state = !existsSync(path) ? 'missing' : sizeOf(path) === 0 ? 'empty' : 'not a database';
  return {
    problem: `${path} is ${state}, and it held this home's tasks, locks and waits`,
    fix: `restore it and ${DATABASE}-wal from a backup, or remove it and ${SERVER_FILE} beside it to start empty; branches and worktrees stay`,
  };
}

/** The main file is renamed last and the original removed after that, so a crash at any step loses nothing. */
function moveIntoHome({ intended, actual }: { intended: string; actual: string }): void {
  const path = inHome(DATABASE);
  remove(path);
  for (const suffix of [...JOURNAL_SUFFIXES, ''].filter((each) => existsSync(actual + each))) {
    copyFileSync(actual + suffix, `${path}.tmp`);
    syncToDisk(`${path}.tmp`);
    renameSync(`${path}.tmp`, path + suffix);
    syncToDisk(inHome());
  }
  // In a copied home, the file still belongs to the original home.
  if (intended === path) remove(actual);
  log(`carried the database over from ${actual}`);
}

/** Call while no server runs, before one is started. Throws if that one would start empty in a used home. */
export function prepareDatabase(): void {
  const stray = findMisplaced();
  if (stray) moveIntoHome(stray);
  const loss = databaseLoss();
  if (loss) throw new LaybyError('invalid', `${loss.problem}; ${loss.fix}.`, { code: 'DATABASE_MISSING' });
  if (existsSync(inHome(SERVER_FILE))) return;
  if (sizeOf(inHome(DATABASE)) > 0 && !existsSync(inHome(UNFINISHED_MARKER))) return;
  writeAtomic(inHome(UNFINISHED_MARKER), '');
  remove(inHome(DATABASE));
}

/** Call once the server listens, before it is given any work. */
export function markDatabaseCreated(): void {
  if (!existsSync(inHome(UNFINISHED_MARKER))) return;
  rmSync(inHome(UNFINISHED_MARKER));
  syncToDisk(inHome());
}
