import { existsSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { isCutShort } from '../../home/blank-files';
import type { Env } from '../../home/environments';
import { makeDir, readText } from '../../home/files';
import { inTurn } from '../in-turn';
import { exec } from '../process/exec';
import { gitScript, outputOf, tryGit } from './git';

/** A linked worktree's own folder inside the repository's git folder. */
export const adminDirOf = (worktree: string): string =>
  resolve(worktree, (readText(join(worktree, '.git')) ?? '').replace(/^gitdir: /, '').trim());

/** False too for a folder that its repository has struck off, as in a restored backup, or that has had `git init`. */
export function hasWorktree(path: string): boolean {
  const link = statSync(join(path, '.git'), { throwIfNoEntry: false });
  if (!link?.isFile() || isCutShort(join(path, '.git'))) return false;
  const admin = adminDirOf(path);
  if (isCutShort(join(admin, 'gitdir'))) return false;
  const back = readText(join(admin, 'gitdir'))?.trim();
  // A repository that is missing altogether may be on a disk that comes back.
  if (back === undefined) return !existsSync(resolve(admin, '../..'));
  // Git gives the name of a worktree that it has struck off to the next one.
  return statSync(resolve(admin, back), { throwIfNoEntry: false })?.ino === link.ino;
}

/** Tools such as Go leave folders that their owner may not write to, and so may not empty. */
async function removeFolder(path: string): Promise<void> {
  if (!existsSync(path)) return;
  await exec('chmod', ['-R', 'u+rwX', path]);
  await rm(path, { recursive: true, force: true });
}

// Twice forced: a deleted worktree is still registered, and one whose making was killed is still locked.
// The branch may be there from an earlier attempt, or from before the worktree was deleted.
const ADD = 'git -c checkout.workers=0 worktree add -q -f -f';
const ADD_ON_BRANCH = `${ADD} --no-track -b "$2" "$1" "$3" 2>/dev/null || ${ADD} "$1" "$2"`;
const ADD_DETACHED = `${ADD} --detach "$1" "$3"`;

/** Makes a worktree at `path`, in place of whatever is there: on `branch` if one is named, else detached. */
export function addWorktree(gitDir: string, env: Env, path: string, commit: string, branch?: string): Promise<void> {
  // Git reads every worktree's files while it adds one, and trips over one that is half made.
  return inTurn(gitDir, async () => {
    await removeFolder(path);
    makeDir(dirname(path));
    outputOf(
      await gitScript(gitDir, env, branch ? ADD_ON_BRANCH : ADD_DETACHED, path, branch ?? '', commit),
      'Making a worktree',
    );
  });
}

const FOLLOW = 'git checkout -q -f --detach "$1" && git clean -qffdx && git diff --quiet';

/** Makes `path` a clean, detached checkout of exactly `commit`. Nothing in it is anyone's work. */
export function pinCheckout(gitDir: string, env: Env, path: string, commit: string): Promise<void> {
  return inTurn(path, async () => {
    const followed = hasWorktree(path) && (await gitScript(path, env, FOLLOW, commit)).code === 0;
    if (!followed) await addWorktree(gitDir, env, path, commit);
  });
}

export function removeCheckout(gitDir: string, env: Env, path: string): Promise<void> {
  return inTurn(path, async () => {
    if (!existsSync(path)) return;
    await removeFolder(path);
    await inTurn(gitDir, () => tryGit(gitDir, env, 'worktree', 'remove', '-f', '-f', path));
  });
}
