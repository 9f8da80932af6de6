import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import { readText } from '../../system/files';
import { type CommitOptions, commit } from './commit';
import { git, tryGit } from './git';
import { conflictedFiles, isAncestor } from './merge';
import { adminDirOf } from './worktree';

export interface CommitResult {
  head: string;
  /** Whether the branch's files differ from the base's. */
  changed: boolean;
  /** Why the worktree could not be committed. Nothing was changed; the developer can fix it. */
  problem?: string;
}

/** Removes the lock files that a killed git left. No agent may be running in the worktree. */
export function removeStaleLocks(worktree: string, branch: string): void {
  for (const lock of ['index.lock', 'HEAD.lock', `../../refs/heads/${branch}.lock`])
    rmSync(join(adminDirOf(worktree), lock), { force: true });
}

/** Commits all that is uncommitted to the task's branch. No agent may be running in the worktree. */
export async function commitWorktree(
  worktree: string,
  env: Env,
  branch: string,
  base: string,
  options: CommitOptions,
): Promise<CommitResult> {
  const admin = adminDirOf(worktree);
  const ref = `refs/heads/${branch}`;
  removeStaleLocks(worktree, branch);
  const merging = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD'].some((name) => existsSync(join(admin, name)));

  const problem =
    (await returnToBranch(worktree, env, admin, ref)) ?? (merging ? await openConflicts(worktree, env) : undefined);
  if (problem) return { head: await git(worktree, env, 'rev-parse', ref), changed: true, problem };
  await git(worktree, env, 'add', '-A');
  if (merging || (await tryGit(worktree, env, 'diff', '--cached', '--quiet')).code !== 0)
    await commit(worktree, env, options);
  const ids = await git(worktree, env, 'rev-parse', 'HEAD', 'HEAD^{tree}', `${base}^{tree}`);
  const [head = '', tree, baseTree] = ids.split('\n');
  return { head, changed: tree !== baseTree };
}

async function returnToBranch(worktree: string, env: Env, admin: string, ref: string): Promise<string | undefined> {
  if (['rebase-merge', 'rebase-apply'].some((name) => existsSync(join(admin, name)))) {
    return 'A rebase is half done. Finish it or abort it.';
  }
  if (readText(join(admin, 'HEAD'))?.trim() === `ref: ${ref}`) return undefined;
  // HEAD descends from the branch, so fast-forward the branch and check it out.
  if (await isAncestor(worktree, env, ref, 'HEAD')) {
    await git(worktree, env, 'update-ref', ref, 'HEAD');
    await git(worktree, env, 'symbolic-ref', 'HEAD', ref);
    return undefined;
  }
  return `Another branch or commit is checked out. Bring the work back to ${ref.slice('refs/heads/'.length)} and leave that checked out.`;
}

async function openConflicts(worktree: string, env: Env): Promise<string | undefined> {
  const unmerged = await conflictedFiles(worktree, env);
  if (unmerged.length === 0) return undefined;
  const { stdout } = await tryGit(
    worktree,
    env,
    '--literal-pathspecs',
    'grep',
    '-l',
    '--no-color',
    '-E',
    '^(<{7}|>{7}) ',
    '--',
    ...unmerged,
  );
  return stdout
    ? `These files still have conflict markers: ${[...new Set(stdout.trim().split('\n'))].join(', ')}`
    : undefined;
}
