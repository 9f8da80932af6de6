import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Env } from '../../domain/process';
import { isTruncated } from '../../system/blank-files';
import { makeDir, readText } from '../../system/files';
import { removeFolder } from '../../system/folders';
import { inTurn } from '../../system/in-turn';
import { gitSucceeds, outputOf, tryGit } from './git';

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

/** Makes a worktree at `path`, in place of whatever is there: on `branch` if one is named, else detached. */
export function addWorktree(gitDir: string, env: Env, path: string, commit: string, branch?: string): Promise<void> {
  // Git reads every worktree's files while it adds one, and fails on one that is half created.
  return inTurn(gitDir, async () => {
    await removeFolder(path);
    makeDir(dirname(path));
    // The branch may be there from an earlier attempt, or from before the worktree was deleted.
    if (branch && (await gitSucceeds(gitDir, env, ...ADD, '--no-track', '-b', branch, path, commit))) return;
    const what = branch ? [path, branch] : ['--detach', path, commit];
    outputOf(await tryGit(gitDir, env, ...ADD, ...what), 'Making a worktree');
  });
}

const resetsTo = async (checkout: string, env: Env, commit: string): Promise<boolean> =>
  (await gitSucceeds(checkout, env, 'checkout', '-q', '-f', '--detach', commit)) &&
  (await gitSucceeds(checkout, env, 'clean', '-qffdx')) &&
  gitSucceeds(checkout, env, 'diff', '--quiet');

/** Makes `path` a clean, detached checkout of exactly `commit`. Its current contents are discarded. */
export function ensureCleanCheckout(gitDir: string, env: Env, path: string, commit: string): Promise<void> {
  return inTurn(path, async () => {
    if (!hasWorktree(path) || !(await resetsTo(path, env, commit))) await addWorktree(gitDir, env, path, commit);
  });
}

export function removeCheckout(gitDir: string, env: Env, path: string): Promise<void> {
  return inTurn(path, async () => {
    if (!existsSync(path)) return;
    await removeFolder(path);
    await inTurn(gitDir, () => tryGit(gitDir, env, 'worktree', 'remove', '-f', '-f', path));
  });
}
