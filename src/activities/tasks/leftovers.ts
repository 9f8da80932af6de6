// New files that `setup` or `check` left in a worktree. They are nobody's work, until somebody changes them.
import { lstatSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../home/environments';
import { readJson, unlessMissing, writeJson } from '../../home/files';
import { extendExcludes } from '../git/excludes';
import { git } from '../git/git';
import { envIgnoringCopies, leftoversFile, runDir, taskEnv, taskFile, worktreePath } from './places';

interface Stamp {
  oldest: number;
  newest: number;
  bytes: number;
}

/** By path; a folder's ends with a slash. */
type Leftovers = [string, Stamp][];

const stampsFile = (id: string): string => taskFile(id, 'leftovers.json');

/** When a file, or anything in a folder, last changed. No program can set that time back. */
function stampOf(path: string): Stamp {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const names = stats?.isDirectory() ? (unlessMissing(() => readdirSync(path)) ?? []) : [];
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

const untouched = (id: string, known: Leftovers): Leftovers =>
  known.filter(([path, stamp]) => JSON.stringify(stampIn(id, path)) === JSON.stringify(stamp));

async function keep(id: string, leftovers: Leftovers, env?: Env): Promise<void> {
  const paths = leftovers.map(([path]) => path);
  await extendExcludes(worktreePath(id), envIgnoringCopies(id, env), paths, leftoversFile(id));
  writeJson(stampsFile(id), leftovers);
}

/** Has git pass over what the script of `run` has made. */
export async function noteLeftovers(id: string, run: string): Promise<void> {
  const began = statSync(join(runDir(id, run), 'run.json')).ctimeMs;
  const flags = ['--others', '--exclude-standard', '--directory', '--no-empty-directory', '-z'];
  const paths = (await git(worktreePath(id), taskEnv(id), 'ls-files', ...flags)).split('\0').filter(Boolean);
  const made = paths
    .map((path): Leftovers[number] => [path, stampIn(id, path)])
    .filter(([, { oldest }]) => oldest >= began);
  // Nobody else has worked here meanwhile, so changes to earlier leftovers are the script's too.
  const earlier = (readJson<Leftovers>(stampsFile(id)) ?? []).map(([path]): Leftovers[number] => [
    path,
    stampIn(id, path),
  ]);
  if (made.length + earlier.length > 0) await keep(id, [...earlier, ...made]);
}

/** Shows git again the leftovers that have been changed. Call it before the worktree is committed, judged or given to a script. */
export async function reviseLeftovers(id: string, env?: Env): Promise<void> {
  const known = readJson<Leftovers>(stampsFile(id)) ?? [];
  const still = untouched(id, known);
  if (still.length < known.length) await keep(id, still, env);
}

export function forgetLeftovers(id: string): void {
  for (const file of [leftoversFile(id), stampsFile(id)]) rmSync(file, { force: true });
}
