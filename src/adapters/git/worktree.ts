import { cpSync, existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Env } from '../../domain/process';
import { isTruncated } from '../../system/blank-files';
import { makeDir, readText } from '../../system/files';
import { removeFolder } from '../../system/folders';
import { inTurn } from '../../system/in-turn';
import { listWorktrees, requireNotCheckedOutElsewhere, requireRoomForBranch } from './branch';
import { git, gitSucceeds, outputOf, tryGit } from './git';
import { updateSubmodules } from './submodules';

/** A linked worktree's own folder inside the repository's git folder. */
export const adminDirOf = (worktree: string): string =>
  resolve(worktree, (readText(join(worktree, '.git')) ?? '').replace(/^gitdir: /, '').trim());

/** Also false for a folder that its repository no longer registers, as in a restored backup, or after `git init`. */
export function hasWorktree(path: string): boolean {
  const link = statSync(join(path, '.git'), { throwIfNoEntry: false });
  if (!link?.isFile() || isTruncated(join(path, '.git'))) return false;
  const admin = adminDirOf(path);
  if (isTruncated(join(admin, 'gitdir'))) return false;
  const backLink = readText(join(admin, 'gitdir'))?.trim();
  // A repository that is missing altogether may be on a disk that comes back.
  if (backLink === undefined) return !existsSync(resolve(admin, '../..'));
  // Git reuses the admin folder name of an unregistered worktree, so check that it points back to this one.
  return statSync(resolve(admin, backLink), { throwIfNoEntry: false })?.ino === link.ino;
}

// `-f` twice: a deleted worktree is still registered, and one whose creation was killed is still locked.
const ADD = ['-c', 'checkout.workers=0', 'worktree', 'add', '-q', '-f', '-f'];

/** Git-crypt looks for its keys in the worktree's own git folder, and is run as soon as files are checked out. */
async function checkOutWithKeys(path: string, env: Env, keys: string): Promise<void> {
  cpSync(keys, join(adminDirOf(path), 'git-crypt'), { recursive: true });
  await git(path, env, '-c', 'checkout.workers=0', 'reset', '-q', '--hard');
}

/**
 * Makes a worktree at `path`, in place of whatever is there: on `branch` if one is named, else detached.
 * Submodules and git-crypt's keys are taken from the first of `gitFolders` that has them.
 */
export async function addWorktree(
  gitDir: string,
  env: Env,
  path: string,
  commit: string,
  branch?: string,
  gitFolders: string[] = [gitDir],
): Promise<void> {
  const keys = gitFolders.map((folder) => join(folder, 'git-crypt')).find(existsSync);
  const add = keys ? [...ADD, '--no-checkout'] : ADD;
  // Git reads every worktree's files while it adds one, and fails on one that is half created.
  await inTurn(gitDir, async () => {
    await removeFolder(path);
    makeDir(dirname(path));
    // The branch may be there from an earlier attempt, or from before the worktree was deleted.
    if (branch && (await gitSucceeds(gitDir, env, ...add, '--no-track', '-b', branch, path, commit))) return;
    if (branch) await requireRoomForBranch(gitDir, env, branch);
    if (branch) requireNotCheckedOutElsewhere(await listWorktrees(gitDir, env), branch, path);
    const what = branch ? [path, branch] : ['--detach', path, commit];
    outputOf(await tryGit(gitDir, env, ...add, ...what), 'Making a worktree');
  });
  if (keys) await checkOutWithKeys(path, env, keys);
  await updateSubmodules(path, env, gitFolders);
}

const resetsTo = async (checkout: string, env: Env, commit: string): Promise<boolean> =>
  (await gitSucceeds(checkout, env, 'checkout', '-q', '-f', '--detach', commit)) &&
  (await gitSucceeds(checkout, env, 'clean', '-qffdx')) &&
  // This also fails for a submodule that has moved or was written to.
  gitSucceeds(checkout, env, 'diff', '--quiet', '--ignore-submodules=none');

/** Makes `path` a clean, detached checkout of exactly `commit`. Its current contents are discarded. */
export function ensureCleanCheckout(
  gitDir: string,
  env: Env,
  path: string,
  commit: string,
  gitFolders: string[],
): Promise<void> {
  return inTurn(path, async () => {
    if (hasWorktree(path) && (await resetsTo(path, env, commit))) await updateSubmodules(path, env, gitFolders);
    else await addWorktree(gitDir, env, path, commit, undefined, gitFolders);
  });
}

export function removeCheckout(gitDir: string, env: Env, path: string): Promise<void> {
  return inTurn(path, async () => {
    if (!existsSync(path)) return;
    await removeFolder(path);
    await inTurn(gitDir, () => tryGit(gitDir, env, 'worktree', 'remove', '-f', '-f', path));
  });
}
