// Mends objects, a branch and an index. By default git syncs none of these, so an agent's last commit may be in pieces.

import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { inflateSync } from 'node:zlib';
import type { Env } from '../../domain/process';
import { isTruncated } from '../../system/blank-files';
import { errorCode, readText, unlessDamaged, unlessMissing, writeAtomic } from '../../system/files';
import { log } from '../../system/log';
import type { ExecResult } from '../../system/processes/exec';
import { commitOf } from './checkout';
import { git, gitSucceeds, outputOf, tryGit, withScratchIndex } from './git';
import { hasDamagedIndex } from './repair-links';
import { adminDirOf, hasWorktree } from './worktree';

export interface TaskBranch {
  git_dir: string;
  worktree: string;
  branch: string;
  base_commit: string;
  head?: string | null;
}

const namesIn = (folder: string, pattern: RegExp): string[] =>
  (unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));

/** A larger object is taken to be whole if its beginning is. */
const MOST_INFLATED = 2 ** 26;

function failsToInflate(file: string): boolean {
  try {
    inflateSync(readFileSync(file), { maxOutputLength: MOST_INFLATED });
    return false;
  } catch (error) {
    return errorCode(error) === 'Z_DATA_ERROR' || errorCode(error) === 'Z_BUF_ERROR';
  }
}

/**
 * Removes the loose objects that are empty, and those written `since` that are otherwise damaged. While one is there,
 * git takes it for whole and does not write it again.
 */
export async function dropDamagedObjects(gitDir: string, since = Number.POSITIVE_INFINITY): Promise<void> {
  for (const folder of namesIn(join(gitDir, 'objects'), /^[0-9a-f]{2}$/)) {
    for (const file of namesIn(folder, /^[0-9a-f]{38,}$/)) {
      const stats = statSync(file, { throwIfNoEntry: false });
      if (!stats || (stats.size > 0 && !(stats.ctimeMs >= since && failsToInflate(file)))) continue;
      log(`${file} is damaged, and is removed`);
      rmSync(file, { force: true });
    }
    await setImmediate();
  }
}

/** Only git's own verdict counts as a no: a git that was ended has not looked. */
const passed = (result: ExecResult): boolean => result.code !== 128 && outputOf(result, 'Checking git') !== undefined;

/** Whether all that `object` adds to `base` can be read. */
const canWalk = async (cwd: string, env: Env, object: string, base: string): Promise<boolean> =>
  passed(
    await tryGit(cwd, env, 'rev-list', '--objects', '--quiet', '--missing=allow-promisor', object, `^${base}`, '--'),
  );

const isWhole = ({ git_dir, base_commit }: TaskBranch, env: Env, commit: string): Promise<boolean> =>
  canWalk(git_dir, env, commit, base_commit);

const refOf = ({ branch }: TaskBranch): string => `refs/heads/${branch}`;

export const hasDamagedRef = (place: TaskBranch): boolean => isTruncated(join(place.git_dir, refOf(place)));

async function hasWholeIndex({ worktree, base_commit }: TaskBranch, env: Env): Promise<boolean> {
  const unmerged = await tryGit(worktree, env, 'ls-files', '-u');
  if (!passed(unmerged)) return false;
  // An index with conflicts has no tree.
  if (unmerged.stdout) return true;
  const tree = await tryGit(worktree, env, 'write-tree');
  return passed(tree) && canWalk(worktree, env, tree.stdout.trim(), `${base_commit}^{tree}`);
}

/** Files that are still in the worktree give back their objects, and their folders' too. */
const rewriteObjects = (worktree: string, env: Env): Promise<boolean> =>
  withScratchIndex(
    env,
    async (own) => (await gitSucceeds(worktree, own, 'add', '-A')) && gitSucceeds(worktree, own, 'write-tree'),
  );

const ENTRY = /^[0-9a-f]{40,} ([0-9a-f]{40,}) /;
const entriesOf = (reflog: string): string[] =>
  (unlessDamaged(() => readText(reflog)) ?? '')
    .split('\n')
    .slice(0, -1)
    .filter((line) => ENTRY.test(line));

/** Puts the branch on its newest commit that is whole. The worktree's files stay as they are. */
export async function repairBranch(place: TaskBranch, env: Env): Promise<void> {
  const { git_dir, worktree, base_commit, head } = place;
  const [ref, live] = [refOf(place), hasWorktree(worktree)];
  const reflogs = [join(git_dir, 'logs', ref), ...(live ? [join(adminDirOf(worktree), 'logs/HEAD')] : [])];
  const logged = entriesOf(reflogs[0] as string).map((line) => ENTRY.exec(line)?.[1] as string);
  const tip = hasDamagedRef(place) ? undefined : await tryGit(git_dir, env, 'rev-parse', '-q', '--verify', ref);
  // The branch has not been made yet, or has been deleted.
  if (tip && tip.code !== 0) return;
  // Without its base, no commit would seem whole.
  if (!(await commitOf(git_dir, env, base_commit))) return;
  const sound = tip !== undefined && (await isWhole(place, env, ref));
  if (!sound) await dropDamagedObjects(git_dir, 0);
  if (!sound && live) await rewriteObjects(worktree, env);

  const broken: string[] = [];
  let newest = base_commit;
  for (const commit of new Set([...(tip && !sound ? [tip.stdout.trim()] : []), ...logged.reverse(), head ?? newest])) {
    if (await isWhole(place, env, commit)) {
      newest = commit;
      break;
    }
    broken.push(commit);
  }
  // A reflog that names a broken commit fails `git gc`.
  for (const reflog of reflogs.filter((file) => isTruncated(file) || (broken.length > 0 && existsSync(file)))) {
    const kept = entriesOf(reflog).filter((line) => !broken.some((commit) => line.includes(commit)));
    writeAtomic(reflog, kept.map((line) => `${line}\n`).join(''));
  }
  if (sound || newest === tip?.stdout.trim()) return;
  log(`${ref} in ${git_dir} was damaged${broken.length > 0 ? ` (${broken.join(', ')})` : ''}, and is put on ${newest}`);
  for (const file of [ref, `${ref}.lock`]) rmSync(join(git_dir, file), { force: true });
  await git(git_dir, env, 'update-ref', ref, newest);
}

/** Makes the index again from HEAD if it is damaged, or names objects that are gone. The files stay as they are. */
export async function repairIndex(place: TaskBranch, env: Env): Promise<void> {
  const admin = adminDirOf(place.worktree);
  if (!hasDamagedIndex(admin) && (await hasWholeIndex(place, env))) return;
  const index = join(admin, 'index');
  log(`${index} was damaged, and is made again`);
  rmSync(index, { recursive: true, force: true });
  // With a path, a merge that is under way stays so.
  await git(place.worktree, env, 'reset', '-q', 'HEAD', '--', '.');
}
