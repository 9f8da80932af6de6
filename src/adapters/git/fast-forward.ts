// Moves one of the user's branches forward, and the checkout that shows it.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Env } from '../../domain/process';
import { readText } from '../../system/files';
import { listWorktrees } from './branch';
import { resolveCommit } from './checkout';
import { git, gitAnswer, gitPaths, gitSucceeds, inBatches, tryGit } from './git';
import { isAncestor } from './merge';
import { readStatus } from './status';

export interface BranchUse {
  checkout: string;
  /** What is under way there, during which the branch must stay where it is. */
  busyWith?: string;
}

const UNDER_WAY = { MERGE_HEAD: 'merge', CHERRY_PICK_HEAD: 'cherry-pick', REVERT_HEAD: 'revert' };

/** A rebase detaches HEAD, and sets the branch at its end. */
async function isRebasingBranch(checkout: string, env: Env, branch: string): Promise<boolean> {
  const names = ['rebase-merge', 'rebase-apply'].flatMap((folder) => ['--git-path', `${folder}/head-name`]);
  const paths = (await gitAnswer(checkout, env, 'rev-parse', ...names))?.split('\n') ?? [];
  return paths.some((path) => readText(resolve(checkout, path))?.trim() === `refs/heads/${branch}`);
}

/** The checkout that has the branch, if one does. */
export async function findBranchUse(gitDir: string, env: Env, branch: string): Promise<BranchUse | undefined> {
  const worktrees = (await listWorktrees(gitDir, env)).filter(({ path }) => existsSync(resolve(path, '.git')));
  for (const { path } of worktrees.filter((each) => each.branch === undefined))
    if (await isRebasingBranch(path, env, branch)) return { checkout: path, busyWith: 'rebase' };
  const checkout = worktrees.find((each) => each.branch === branch)?.path;
  if (!checkout) return undefined;
  for (const [ref, busyWith] of Object.entries(UNDER_WAY))
    if (await gitSucceeds(checkout, env, 'rev-parse', '-q', '--verify', ref)) return { checkout, busyWith };
  return { checkout };
}

/** The files with uncommitted changes, untracked ones included. Git's own fast-forward passes over submodules. */
export async function editedFiles(checkout: string, env: Env): Promise<Set<string>> {
  const { changed, untracked, dirtySubmodules, movedSubmodules } = await readStatus(checkout, env);
  const submodules = new Set([...dirtySubmodules, ...movedSubmodules]);
  return new Set([...changed, ...untracked].filter((path) => !submodules.has(path)));
}

/** The files at or below `paths` that git does not track, ignored ones included. */
export async function untrackedAmong(checkout: string, env: Env, paths: string[]): Promise<string[]> {
  const found: string[] = [];
  for (const some of inBatches(paths.filter((path) => existsSync(resolve(checkout, path)))))
    found.push(...(await gitPaths(checkout, env, '--literal-pathspecs', 'ls-files', '--others', '-z', '--', ...some)));
  return found;
}

export type FastForward = { outcome: 'moved' | 'overtaken' } | { outcome: 'refused'; message: string };

/**
 * Moves the branch from `from` to `to`, unless it is no longer at `from`. It can be repeated. Both commands compare the
 * branch as they write it, so a commit that is made meanwhile stays.
 */
export async function fastForward(
  gitDir: string,
  env: Env,
  { branch, from, to }: { branch: string; from: string; to: string },
  use: BranchUse | undefined,
): Promise<FastForward> {
  const ref = `refs/heads/${branch}`;
  const settled = async (): Promise<FastForward | undefined> => {
    if ((await resolveCommit(gitDir, env, ref)) === from) return undefined;
    return { outcome: (await isAncestor(gitDir, env, to, ref)) ? 'moved' : 'overtaken' };
  };
  const before = await settled();
  if (before) return before;
  if (use?.busyWith) return { outcome: 'refused', message: `a ${use.busyWith} is under way` };
  // In spite of `--ff-only`, git makes a merge commit if one of these settings names the strategy `ours` or `subtree`.
  const plainly = {
    GIT_REFLOG_ACTION: 'layby land',
    LAYBY_NO_OPTIONS: '',
  };
  const settings = [`--config-env=branch.${branch}.mergeOptions=LAYBY_NO_OPTIONS`, '-c', 'pull.twohead=ort'];
  // By default git overwrites ignored files.
  const merge = [...settings, 'merge', '-q', '--ff-only', '--no-overwrite-ignore', to];
  const { stdout, stderr } = await (use
    ? tryGit(use.checkout, { ...env, ...plainly }, ...merge)
    : tryGit(gitDir, env, 'update-ref', '-m', 'layby land', ref, to, from));
  return (await settled()) ?? { outcome: 'refused', message: `${stderr}${stdout}`.trim() };
}

/** Every local branch's commit. */
export async function branchTips(gitDir: string, env: Env): Promise<Map<string, string>> {
  const listed = await git(gitDir, env, 'for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads');
  return new Map(listed.split('\n').map((line) => line.split(' ') as [string, string]));
}
