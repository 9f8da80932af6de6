// `prune --merged`: the branches of finished tasks that hold no work which their base lacks.

import { isSameFolder } from '../../adapters/git/branch';
import { resolveCommit } from '../../adapters/git/checkout';
import { findBranchUse } from '../../adapters/git/fast-forward';
import { git, gitSucceeds } from '../../adapters/git/git';
import { isAncestor } from '../../adapters/git/merge';
import { mergedInto } from '../../adapters/git/merged';
import type { Env } from '../../domain/process';
import { isFinished, type Task } from '../../domain/task/task';

export interface SpentBranch {
  task: Task;
  tip: string;
  why: 'merged' | 'empty';
  /** Why it stays all the same. */
  obstacle?: string;
}

/** It judges the branch as it is now, with any commits that were added since the task ended. */
async function whySpent(
  { git_dir, base, base_commit, pr }: Task,
  env: Env,
  tip: string,
): Promise<SpentBranch['why'] | undefined> {
  if (await gitSucceeds(git_dir, env, 'diff', '--quiet', '--ignore-submodules=none', base_commit, tip, '--'))
    return 'empty';
  // A pull request is merged on the remote, which the user may have fetched and not pulled.
  for (const each of pr ? [base, `${base}@{upstream}`] : [base])
    if (await mergedInto(git_dir, env, tip, each)) return 'merged';
  return undefined;
}

async function obstacleTo(task: Task, env: Env, all: Task[]): Promise<string | undefined> {
  const { git_dir, branch, worktree } = task;
  const user = all.find((other) => !isFinished(other) && other.git_dir === git_dir && other.base === branch);
  if (user) return `The task ${user.id} has ${branch} as its base.`;
  const use = await findBranchUse(git_dir, env, branch);
  // Its own worktree is still there only in a dry run.
  return use && !isSameFolder(use.checkout, worktree) ? `${branch} is checked out in ${use.checkout}.` : undefined;
}

/** `all` is every task. */
export async function spentBranchOf(task: Task, env: Env, all: Task[]): Promise<SpentBranch | undefined> {
  // A name that was given with --branch may have gone to a later task.
  const isHeir = ({ git_dir, branch, created_at }: Task): boolean =>
    git_dir === task.git_dir && branch === task.branch && created_at > task.created_at;
  if (all.some(isHeir)) return undefined;
  const tip = await resolveCommit(task.git_dir, env, `refs/heads/${task.branch}`);
  const why = tip && (await whySpent(task, env, tip));
  return tip && why ? { task, tip, why, obstacle: await obstacleTo(task, env, all) } : undefined;
}

/** Fails if the branch has moved since it was judged. */
export async function deleteBranch(
  { task: { id, git_dir, branch, base }, tip }: SpentBranch,
  env: Env,
): Promise<undefined> {
  // After a squash nothing else leads to the commits, and `task diff` and `reopen` need them.
  if (!(await isAncestor(git_dir, env, tip, base).catch(() => false)))
    await git(git_dir, env, 'update-ref', `refs/layby/landed/${id}`, tip);
  await git(git_dir, env, 'update-ref', '-d', `refs/heads/${branch}`, tip);
}
