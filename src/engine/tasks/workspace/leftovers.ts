// New files that `setup` or `check` left in a worktree. They are nobody's work, until somebody changes them.

import { existsSync, lstatSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { extendExcludes } from '../../../adapters/git/excludes';
import { gitPaths } from '../../../adapters/git/git';
import { leftoversFile, runDir, runsOf, taskFile, worktreePath } from '../../../home/task-files';
import { isTruncated } from '../../../system/blank-files';
import { readJson, readOrDiscard, unlessInaccessible, writeJson } from '../../../system/files';
import { lifetimeOf } from '../../../system/processes/detached';
import { envIgnoringCopies, taskEnv } from '../environment';

interface Stamp {
  oldest: number;
  newest: number;
  bytes: number;
}

/** A folder's path ends with a slash. */
type Leftover = [path: string, stamp: Stamp];

const stampsFile = (id: string): string => taskFile(id, 'leftovers.json');

// A damaged file stays for `mendLeftovers` to find.
const knownLeftovers = (id: string): Leftover[] =>
  readJson(stampsFile(id), 'resume the task, and it is made again') ?? [];

/** When a file, or anything in a folder, last changed. No program can set that time back. */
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

async function keep(id: string, leftovers: Leftover[]): Promise<void> {
  const paths = leftovers.map(([path]) => path);
  await extendExcludes(worktreePath(id), envIgnoringCopies(id), paths, leftoversFile(id));
  writeJson(stampsFile(id), leftovers);
}

const untracked = (id: string, ...more: string[]): Promise<string[]> =>
  gitPaths(worktreePath(id), taskEnv(id), 'ls-files', '--others', '--exclude-standard', '-z', ...more);

const foundFile = (id: string, run: string): string => join(runDir(id, run), 'found.json');

/** Lists the new files that a person has left for `run`, which stay theirs even if its script changes them. */
export const recordExistingFiles = async (id: string, run: string): Promise<void> =>
  writeJson(foundFile(id, run), await untracked(id));

/** Has git pass over what the script of `run` has made. If nobody saw it end, others may have worked here since. */
export async function recordLeftovers(id: string, run: string, justEnded: boolean): Promise<void> {
  const { began, ended } = lifetimeOf(runDir(id, run));
  const found = readOrDiscard<string[]>(foundFile(id, run)) ?? [];
  const stamped = (path: string): Leftover => [path, stampIn(id, path)];
  const leftAlone = ([, { newest }]: Leftover): boolean => justEnded || newest <= ended;
  const isNew = ([path, { oldest }]: Leftover): boolean =>
    oldest >= began && !found.some((file) => (path.endsWith('/') ? file.startsWith(path) : file === path));
  const isMade = (entry: Leftover): boolean => isNew(entry) && leftAlone(entry);

  const entries = (await untracked(id, '--directory', '--no-empty-directory')).map(stamped);
  // A folder that also holds something else, such as a copied file, is judged file by file.
  const shared = entries.filter((entry) => entry[0].endsWith('/') && !isMade(entry));
  const within = shared.length > 0 ? await untracked(id, '--', ...shared.map(([path]) => `:(literal)${path}`)) : [];
  const made = [...entries, ...within.map(stamped)].filter(isMade);
  // Changes to earlier leftovers while the script ran are its own too.
  const earlier = knownLeftovers(id).map(([path]) => stamped(path));
  if (made.length + earlier.length > 0) await keep(id, [...earlier.filter(leftAlone), ...made]);
}

/** Shows git again the leftovers that have been changed. Call it before the worktree is committed or given to a script. */
export async function dropChangedLeftovers(id: string): Promise<void> {
  const known = knownLeftovers(id);
  const still = untouched(id, known);
  if (still.length < known.length) await keep(id, still);
}

export function forgetLeftovers(id: string): void {
  for (const file of [leftoversFile(id), stampsFile(id)]) rmSync(file, { recursive: true, force: true });
}

/** Whether all of `path` was made while `run` was alive. */
export function isMadeBy(id: string, run: string, path: string): boolean {
  const [{ oldest, newest }, { began, ended }] = [stampIn(id, path), lifetimeOf(runDir(id, run))];
  return oldest >= began && newest <= ended;
}

/** Makes a change of layby's own, which turns no leftover into work. */
export async function keepingLeftovers(id: string, change: () => void): Promise<void> {
  const still = untouched(id, knownLeftovers(id));
  change();
  const there = still.filter(([path]) => existsSync(join(worktreePath(id), path)));
  if (existsSync(stampsFile(id)))
    await keep(
      id,
      there.map(([path]) => [path, stampIn(id, path)]),
    );
}

/** Makes the two lists again if one is damaged: git's from the stamps, and the stamps from when the scripts ran. */
export async function repairLeftovers(id: string): Promise<void> {
  const [list, had] = [leftoversFile(id), existsSync(stampsFile(id))];
  const known = readOrDiscard<Leftover[]>(stampsFile(id));
  if (known) return existsSync(list) && !isTruncated(list) ? undefined : keep(id, known);
  if (!had && !existsSync(list)) return;
  forgetLeftovers(id);
  for (const run of runsOf(id).filter((name) => /-(setup|check)$/.test(name))) await recordLeftovers(id, run, false);
}
