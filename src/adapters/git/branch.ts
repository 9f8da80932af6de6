// Where a branch is checked out.

import { existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { shellQuote } from '../../domain/text';
import { git, gitAnswer, gitSucceeds } from './git';

export interface ListedWorktree {
  path: string;
  /** Absent if it is detached. */
  branch?: string;
}

export async function listWorktrees(gitDir: string, env: Env): Promise<ListedWorktree[]> {
  const blocks = (await git(gitDir, env, 'worktree', 'list', '--porcelain')).split('\n\n');
  return blocks.map((block) => ({
    path: /^worktree (.*)$/m.exec(block)?.[1] ?? '',
    branch: /^branch refs\/heads\/(.*)$/m.exec(block)?.[1],
  }));
}

export const isSameFolder = (a: string, b: string): boolean =>
  a === b || (existsSync(a) && existsSync(b) && realpathSync(a) === realpathSync(b));

/** A commit to a branch changes what every checkout of it shows. */
export function requireNotCheckedOutElsewhere(worktrees: ListedWorktree[], branch: string, own: string): void {
  const other = worktrees.find(
    (each) => each.branch === branch && existsSync(each.path) && !isSameFolder(each.path, own),
  );
  if (!other) return;
  const fix = `git -C ${shellQuote(other.path)} switch --detach`;
  const message = `The branch ${branch} is checked out in ${other.path}, and layby will not move it there. Switch that checkout to another branch, or run \`${fix}\`, then resume.`;
  throw new LaybyError('not_allowed', message, { code: 'BRANCH_IN_USE' });
}

/** Undefined if HEAD is detached. */
export const currentBranch = async (checkout: string, env: Env): Promise<string | undefined> =>
  (await gitAnswer(checkout, env, 'symbolic-ref', '-q', 'HEAD'))?.replace('refs/heads/', '');

/** The commit that this worktree last moved to. A change to its branch from elsewhere does not count. */
export const lastVisitedCommit = (worktree: string, env: Env): Promise<string | undefined> =>
  gitAnswer(worktree, env, 'rev-list', '--walk-reflogs', '--max-count=1', 'HEAD', '--');

/** Checks the branch out again without touching any file. That is logged as a visit. */
export const attachHead = (worktree: string, env: Env, branch: string): Promise<string> =>
  git(worktree, env, 'symbolic-ref', '-m', 'layby: back on the branch', 'HEAD', `refs/heads/${branch}`);

/** Git cannot have both `layby` and `layby/3fa9`. */
export async function requireRoomForBranch(gitDir: string, env: Env, branch: string): Promise<void> {
  for (let other = dirname(branch); other !== '.'; other = dirname(other)) {
    if (!(await gitSucceeds(gitDir, env, 'show-ref', '--verify', '--quiet', `refs/heads/${other}`))) continue;
    const message = `The branch ${branch} cannot be made while there is a branch called ${other}. Run \`git branch -m ${shellQuote(other)} NEW_NAME\`, then resume.`;
    throw new LaybyError('not_allowed', message, { code: 'BRANCH_UNUSABLE' });
  }
}
