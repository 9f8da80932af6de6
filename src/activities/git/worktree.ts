import { existsSync, rmSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../domain/time';
import type { Env } from '../../home/environments';
import { makeDir, readText } from '../../home/files';
import { inTurn } from '../in-turn';
import { gitScript, outputOf, tryGit } from './git';

/** A linked worktree's own folder inside the repository's git folder. */
export const adminDirOf = (worktree: string): string =>
  resolve(worktree, (readText(join(worktree, '.git')) ?? '').replace(/^gitdir: /, '').trim());

/** False too for a folder that its repository has struck off, as in a restored backup, or that has had `git init`. */
export function hasWorktree(path: string): boolean {
  const link = statSync(join(path, '.git'), { throwIfNoEntry: false });
  if (!link?.isFile()) return false;
  const admin = adminDirOf(path);
  const back = readText(join(admin, 'gitdir'))?.trim();
  // A repository that is missing altogether may be on a disk that comes back.
  if (back === undefined) return !existsSync(resolve(admin, '../..'));
  // Git gives the name of a worktree that it has struck off to the next one.
  return statSync(resolve(admin, back), { throwIfNoEntry: false })?.ino === link.ino;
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
    rmSync(path, { recursive: true, force: true });
    makeDir(dirname(path));
    outputOf(
      await gitScript(gitDir, env, branch ? ADD_ON_BRANCH : ADD_DETACHED, path, branch ?? '', commit),
      'Making a worktree',
    );
  });
}

/** The commit of each pinned checkout in which nothing has run since. */
const unused = new Map<string, string>();

/** Makes `path` a clean, detached checkout of exactly `commit`. Nothing in it is anyone's work. */
export function pinCheckout(gitDir: string, env: Env, path: string, commit: string): Promise<void> {
  return inTurn(path, async () => {
    const pinned = unused.get(path);
    unused.delete(path);
    const follow = `git checkout -q -f --detach "$1"${pinned ? '' : ' && git clean -qffdx'}`;
    const followed =
      hasWorktree(path) && (pinned === commit || (await gitScript(path, env, follow, commit)).code === 0);
    if (!followed) await addWorktree(gitDir, env, path, commit);
    unused.set(path, commit);
  });
}

/** Git reads again every file that is as new as its index, to the second. Done now, that spares the next checkout. */
export async function settleCheckout(env: Env, path: string): Promise<void> {
  await sleep(SECOND, undefined, { ref: false });
  await inTurn(path, async () => unused.has(path) && tryGit(path, env, 'update-index', '-q', '--refresh'));
}

/** Call before anything runs in a pinned checkout. */
export const useCheckout = (path: string): void => void unused.delete(path);

export function removeCheckout(gitDir: string, env: Env, path: string): Promise<void> {
  return inTurn(path, async () => {
    unused.delete(path);
    if (existsSync(path)) await inTurn(gitDir, () => tryGit(gitDir, env, 'worktree', 'remove', '-f', '-f', path));
    rmSync(path, { recursive: true, force: true });
  });
}
