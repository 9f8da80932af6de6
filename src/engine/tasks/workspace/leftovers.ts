// New files that `setup` or `check` left in a worktree. They are not committed unless somebody changes them.

import { type Dirent, existsSync, lstatSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { extendExcludes } from '../../../adapters/git/excludes';
import { gitPaths } from '../../../adapters/git/git';
import { leftoversFile, runDir, runsOf, taskFile, worktreePath } from '../../../home/task-files';
import { isTruncated } from '../../../system/blank-files';
import { readJson, readOrDiscard, unlessInaccessible, writeJson } from '../../../system/files';
import { lifetimeOf } from '../../../system/processes/detached';
import { envIgnoringCopies, taskEnv } from '../environment';
import { recordChangesBefore, recordScriptChanges } from './script-changes';

interface Stamp {
  oldest: number;
  newest: number;
  bytes: number;
}

/** A folder's path ends with a slash. */
type Leftover = [path: string, stamp: Stamp];

const stampsFile = (id: string): string => taskFile(id, 'leftovers.json');

// A damaged file is left for `repairLeftovers` to find.
const knownLeftovers = (id: string): Leftover[] =>
  readJson(stampsFile(id), 'resume the task, and it is made again') ?? [];

/** When a file, or anything in a folder, last changed. Uses ctime, which no program can set back. */
function stampOf(path: string): Stamp {
  const stats = unlessInaccessible(() => lstatSync(path));
  const names = stats?.isDirectory() ? (unlessInaccessible(() => readdirSync(path)) ?? []) : [];
  const changed = stats?.ctimeMs ?? 0;
  return names
    .map((name) => stampOf(join(path, name)))
    .reduce(
      (all, one) => ({
        oldest: Math.min(all.oldest, one.oldest),
        newest: Math.max(all.newest, one.newest),
        bytes: all.bytes + one.bytes,
      }),
      { oldest: changed, newest: changed, bytes: stats?.size ?? 0 },
    );
}

const stampIn = (id: string, path: string): Stamp => stampOf(join(worktreePath(id), path));

const untouched = (id: string, known: Leftover[]): Leftover[] =>
  known.filter(([path, stamp]) => JSON.stringify(stampIn(id, path)) === JSON.stringify(stamp));

async function saveLeftovers(id: string, leftovers: Leftover[]): Promise<void> {
  const paths = leftovers.map(([path]) => path);
  await extendExcludes(worktreePath(id), envIgnoringCopies(id), paths, leftoversFile(id));
  writeJson(stampsFile(id), leftovers);
}

export const untrackedFiles = (id: string, ...args: string[]): Promise<string[]> =>
  gitPaths(worktreePath(id), taskEnv(id), 'ls-files', '--others', '--exclude-standard', '-z', ...args);

const existingFilesPath = (id: string, run: string): string => join(runDir(id, run), 'found.json');

/**
 * Records the untracked files that exist before `run`. They never become leftovers, even if its script changes them.
 */
export async function recordExistingFiles(id: string, run: string): Promise<void> {
  const [existing] = await Promise.all([untrackedFiles(id), recordChangesBefore(id, run)]);
  writeJson(existingFilesPath(id, run), existing);
}

/** Makes git ignore the files that `run` created. Unless `justEnded`, others may have changed the worktree since. */
export async function recordLeftovers(id: string, run: string, justEnded: boolean): Promise<void> {
  const { began, ended } = lifetimeOf(runDir(id, run));
  const existing = readOrDiscard<string[]>(existingFilesPath(id, run)) ?? [];
  const stamped = (path: string): Leftover => [path, stampIn(id, path)];
  const unchangedSinceRun = ([, { newest }]: Leftover): boolean => justEnded || newest <= ended;
  const isNew = ([path, { oldest }]: Leftover): boolean =>
    oldest >= began && !existing.some((file) => (path.endsWith('/') ? file.startsWith(path) : file === path));
  const isMade = (entry: Leftover): boolean => isNew(entry) && unchangedSinceRun(entry);

  await recordScriptChanges(id, run, (path) => !existing.includes(path) && unchangedSinceRun(stamped(path)));
  const entries = (await untrackedFiles(id, '--directory', '--no-empty-directory')).map(stamped);
  // A folder that also holds something else, such as a copied file, is judged file by file.
  const shared = entries.filter((entry) => entry[0].endsWith('/') && !isMade(entry));
  const within =
    shared.length > 0 ? await untrackedFiles(id, '--', ...shared.map(([path]) => `:(literal)${path}`)) : [];
  const made = [...entries, ...within.map(stamped)].filter(isMade);
  // Changes to earlier leftovers while the script ran count as the script's too.
  const earlier = knownLeftovers(id).map(([path]) => stamped(path));
  if (made.length + earlier.length > 0) await saveLeftovers(id, [...earlier.filter(unchangedSinceRun), ...made]);
}

/** Makes git ignore the untracked files that are not among `existing`. */
export async function ignoreNewFiles(id: string, existing: string[]): Promise<void> {
  const known = new Set(existing);
  const made = (await untrackedFiles(id)).filter((path) => !known.has(path));
  if (made.length > 0)
    await saveLeftovers(id, [...knownLeftovers(id), ...made.map((path): Leftover => [path, stampIn(id, path)])]);
}

/** What is still as it was in a folder that has changed since `stamp`. */
function untouchedParts(id: string, [folder, stamp]: Leftover): Leftover[] {
  const list = (): Dirent[] => readdirSync(join(worktreePath(id), folder), { withFileTypes: true });
  const entries = folder.endsWith('/') ? (unlessInaccessible(list) ?? []) : [];
  // Git sees a repository only as a whole.
  if (entries.some(({ name }) => name === '.git')) return [];
  return entries.flatMap((entry): Leftover[] => {
    const path = `${folder}${entry.name}${entry.isDirectory() ? '/' : ''}`;
    const now = stampIn(id, path);
    return now.oldest >= stamp.oldest && now.newest <= stamp.newest ? [[path, now]] : untouchedParts(id, [path, stamp]);
  });
}

/** Stops ignoring leftovers that have changed. Call before committing the worktree or running a script in it. */
export async function dropChangedLeftovers(id: string): Promise<void> {
  const known = knownLeftovers(id);
  const unchanged = untouched(id, known);
  const changed = known.filter((leftover) => !unchanged.includes(leftover));
  if (changed.length > 0)
    await saveLeftovers(id, [...unchanged, ...changed.flatMap((each) => untouchedParts(id, each))]);
}

export function forgetLeftovers(id: string): void {
  for (const file of [leftoversFile(id), stampsFile(id)]) rmSync(file, { recursive: true, force: true });
}

/** Whether all of `path` was made while `run` was alive. */
export function isMadeBy(id: string, run: string, path: string): boolean {
  const [{ oldest, newest }, { began, ended }] = [stampIn(id, path), lifetimeOf(runDir(id, run))];
  return oldest >= began && newest <= ended;
}

/** Runs layby's own `change`, then restamps the leftovers so that they stay ignored. */
export async function keepingLeftovers(id: string, change: () => void): Promise<void> {
  const unchanged = untouched(id, knownLeftovers(id));
  change();
  const remaining = unchanged.filter(([path]) => existsSync(join(worktreePath(id), path)));
  if (existsSync(stampsFile(id)))
    await saveLeftovers(
      id,
      remaining.map(([path]) => [path, stampIn(id, path)]),
    );
}

/** Rebuilds a damaged list: the excludes file from the stamps, and the stamps from the times when the scripts ran. */
export async function repairLeftovers(id: string): Promise<void> {
  const [list, hadStamps] = [leftoversFile(id), existsSync(stampsFile(id))];
  const known = readOrDiscard<Leftover[]>(stampsFile(id));
  if (known) return existsSync(list) && !isTruncated(list) ? undefined : saveLeftovers(id, known);
  if (!hadStamps && !existsSync(list)) return;
  forgetLeftovers(id);
  for (const run of runsOf(id).filter((name) => /-(install|setup|check)$/.test(name)))
    await recordLeftovers(id, run, false);
}

/** The leftovers' list includes that of the copied files, so call this when that has changed. */
export async function rewriteLeftoversList(id: string): Promise<void> {
  if (existsSync(stampsFile(id))) await saveLeftovers(id, knownLeftovers(id));
}
