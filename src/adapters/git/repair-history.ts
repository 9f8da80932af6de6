// Repairs objects, a branch and an index. By default git fsyncs none of them, so an agent's last commit may be corrupt.

import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { inflateSync } from 'node:zlib';
import type { Env } from '../../domain/process';
import { isTruncated } from '../../system/blank-files';
import { errorCode, readText, unlessDamaged, unlessInaccessible, unlessMissing, writeAtomic } from '../../system/files';
import { log } from '../../system/log';
import type { ExecResult } from '../../system/processes/exec';
import { resolveCommit } from './checkout';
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

const pathsIn = (folder: string, pattern: RegExp): string[] =>
  (unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));

/** A larger object is assumed to be intact if its beginning is. */
const MAX_INFLATED_BYTES = 2 ** 26;

function failsToInflate(file: string): boolean {
  try {
    inflateSync(readFileSync(file), { maxOutputLength: MAX_INFLATED_BYTES });
    return false;
  } catch (error) {
    return errorCode(error) === 'Z_DATA_ERROR' || errorCode(error) === 'Z_BUF_ERROR';
  }
}

/**
 * Removes loose objects that are empty, or were written after `since` and are corrupt. While such a file exists, git
 * assumes that it is intact and does not write it again.
 */
export async function dropDamagedObjects(gitDir: string, since = Number.POSITIVE_INFINITY): Promise<void> {
  for (const folder of pathsIn(join(gitDir, 'objects'), /^[0-9a-f]{2}$/)) {
    for (const file of pathsIn(folder, /^[0-9a-f]{38,}$/)) {
      const stats = statSync(file, { throwIfNoEntry: false });
      if (!stats || (stats.size > 0 && !(stats.ctimeMs >= since && failsToInflate(file)))) continue;
      log(`${file} is damaged, and is removed`);
      rmSync(file, { force: true });
    }
    await setImmediate();
  }
}

/** Only exit code 128 means that the check failed. Other failures throw: a killed git has checked nothing. */
const passed = (result: ExecResult): boolean => result.code !== 128 && outputOf(result, 'Checking git') !== undefined;

/** Whether all that `object` adds to `base` can be read. */
const canWalk = async (cwd: string, env: Env, object: string, base: string): Promise<boolean> =>
  passed(
    await tryGit(cwd, env, 'rev-list', '--objects', '--quiet', '--missing=allow-promisor', object, `^${base}`, '--'),
  );

const isIntact = ({ git_dir, base_commit }: TaskBranch, env: Env, commit: string): Promise<boolean> =>
  canWalk(git_dir, env, commit, base_commit);

const refOf = ({ branch }: TaskBranch): string => `refs/heads/${branch}`;

export const hasDamagedRef = (task: TaskBranch): boolean => isTruncated(join(task.git_dir, refOf(task)));

async function hasIntactIndex({ worktree, base_commit }: TaskBranch, env: Env): Promise<boolean> {
  const unmerged = await tryGit(worktree, env, 'ls-files', '-u');
  if (!passed(unmerged)) return false;
  // An index with conflicts has no tree.
  if (unmerged.stdout) return true;
  const tree = await tryGit(worktree, env, 'write-tree');
  return passed(tree) && canWalk(worktree, env, tree.stdout.trim(), `${base_commit}^{tree}`);
}

/** Recreates blob and tree objects from the files that are still in the worktree. */
const rewriteObjects = (worktree: string, env: Env): Promise<boolean> =>
  withScratchIndex(
    env,
    async (scratchEnv) =>
      (await gitSucceeds(worktree, scratchEnv, 'add', '-A')) && gitSucceeds(worktree, scratchEnv, 'write-tree'),
  );

const REFLOG_ENTRY = /^[0-9a-f]{40,} ([0-9a-f]{40,}) /;
const reflogEntries = (reflog: string): string[] =>
  (unlessDamaged(() => unlessInaccessible(() => readText(reflog))) ?? '')
    .split('\n')
    .slice(0, -1)
    .filter((line) => REFLOG_ENTRY.test(line));

/** Resets the branch to its newest intact commit. The worktree's files stay as they are. */
export async function repairBranch(task: TaskBranch, env: Env): Promise<void> {
  const { git_dir, worktree, base_commit, head } = task;
  const [ref, worktreeExists] = [refOf(task), hasWorktree(worktree)];
  const reflogs = [join(git_dir, 'logs', ref), ...(worktreeExists ? [join(adminDirOf(worktree), 'logs/HEAD')] : [])];
  const logged = reflogEntries(reflogs[0] as string).map((line) => REFLOG_ENTRY.exec(line)?.[1] as string);
  const tip = hasDamagedRef(task) ? undefined : await tryGit(git_dir, env, 'rev-parse', '-q', '--verify', ref);
  // The branch has not been made yet, or has been deleted.
  if (tip && tip.code !== 0) return;
  // Without the base commit, every commit would look corrupt.
  if (!(await resolveCommit(git_dir, env, base_commit))) return;
  const tipIntact = tip !== undefined && (await isIntact(task, env, ref));
  if (!tipIntact) await dropDamagedObjects(git_dir, 0);
  if (!tipIntact && worktreeExists) await rewriteObjects(worktree, env);

  const broken: string[] = [];
  let newest = base_commit;
  for (const commit of new Set([
    ...(tip && !tipIntact ? [tip.stdout.trim()] : []),
    ...logged.reverse(),
    head ?? newest,
  ])) {
    if (await isIntact(task, env, commit)) {
      newest = commit;
      break;
    }
    broken.push(commit);
  }
  // A reflog that names a broken commit fails `git gc`.
  for (const reflog of reflogs.filter((file) => isTruncated(file) || (broken.length > 0 && existsSync(file)))) {
    const kept = reflogEntries(reflog).filter((line) => !broken.some((commit) => line.includes(commit)));
    writeAtomic(reflog, kept.map((line) => `${line}\n`).join(''));
  }
  if (tipIntact || newest === tip?.stdout.trim()) return;
  log(`${ref} in ${git_dir} was damaged${broken.length > 0 ? ` (${broken.join(', ')})` : ''}, and is put on ${newest}`);
  for (const file of [ref, `${ref}.lock`]) unlessInaccessible(() => rmSync(join(git_dir, file)));
  await git(git_dir, env, 'update-ref', ref, newest);
}

/** Rebuilds the index from HEAD if it is damaged or refers to missing objects. The files stay as they are. */
export async function repairIndex(task: TaskBranch, env: Env): Promise<void> {
  const admin = adminDirOf(task.worktree);
  if (!hasDamagedIndex(admin) && (await hasIntactIndex(task, env))) return;
  const index = join(admin, 'index');
  log(`${index} was damaged, and is made again`);
  rmSync(index, { recursive: true, force: true });
  // With a pathspec, `git reset` keeps a merge in progress.
  await git(task.worktree, env, 'reset', '-q', 'HEAD', '--', '.');
}
