// What a branch needs whose name the user chose.
import { existsSync, rmSync } from 'node:fs';
import { currentBranch } from '../../../adapters/git/branch';
import { git, gitSucceeds } from '../../../adapters/git/git';
import { isRebasing } from '../../../adapters/git/merge';
import { refInTheWay } from '../../../adapters/git/ref-names';
import { LaybyError } from '../../../domain/errors';
import type { Env } from '../../../domain/process';
import type { StepInput } from '../../../domain/task/activity-inputs';
import { defaultBranch, OWN_BRANCHES } from '../../../domain/task/branch-name';
import { taskFile } from '../../../home/task-files';
import { readText, writeAtomic } from '../../../system/files';

type TaskPlaces = StepInput['task'];

/** Call before the branch is made. Hours may have passed since `task add` found the name free. */
export async function claimBranch({ id, git_dir, branch }: TaskPlaces, env: Env): Promise<void> {
  const claimed = taskFile(id, 'branch-claimed');
  if (branch === defaultBranch(id) || existsSync(claimed)) return;
  const other = await refInTheWay(git_dir, env, branch);
  if (other) {
    const message = `The task's branch ${branch} cannot be made: ${other} has appeared since the task was added. Rename or delete that, then resume.`;
    throw new LaybyError('not_allowed', message, { code: 'BRANCH_UNUSABLE' });
  }
  writeAtomic(claimed, '');
}

/** Holds the branch's commit at the moment when HEAD was detached. */
const detachedFile = (id: string): string => taskFile(id, 'detached-for-agent');

export const isDetachedForAgent = (id: string): boolean => existsSync(detachedFile(id));

/**
 * A sandbox that let an agent move this branch would let it move the user's too, since they share a folder. So the
 * agent commits on a detached HEAD, and `catchUpWithAgent` moves the branch.
 */
export async function detachForAgent({ id, worktree, branch }: TaskPlaces, env: Env): Promise<void> {
  if (branch.startsWith(OWN_BRANCHES) || (await currentBranch(worktree, env)) !== branch) return;
  const tip = await git(worktree, env, 'rev-parse', 'HEAD');
  writeAtomic(detachedFile(id), tip);
  await git(worktree, env, 'update-ref', '--no-deref', 'HEAD', tip);
}

/** Brings the branch to where the agent left HEAD, also after an amend, unless somebody else has moved it meanwhile. */
export async function catchUpWithAgent({ id, worktree, branch }: TaskPlaces, env: Env): Promise<void> {
  const before = readText(detachedFile(id));
  if (before === undefined || isRebasing(worktree)) return;
  if (!(await currentBranch(worktree, env))) {
    const [ref, head] = [`refs/heads/${branch}`, await git(worktree, env, 'rev-parse', 'HEAD')];
    const moved = await gitSucceeds(worktree, env, 'update-ref', ref, head, before);
    // If the agent made no commit, the worktree follows the branch as usual.
    if (moved || head === before) await git(worktree, env, 'symbolic-ref', 'HEAD', ref);
  }
  rmSync(detachedFile(id));
}
