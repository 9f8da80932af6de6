// Brings commits from the remote onto a task's branch: other people's, or the base's.

import { resolveCommit } from '../../../adapters/git/checkout';
import { git } from '../../../adapters/git/git';
import { concludeMerge, conflictedFiles, isAncestor, isMerging, tryMerge } from '../../../adapters/git/merge';
import { fetchBranch } from '../../../adapters/git/remote';
import { LaybyError } from '../../../domain/errors';
import type { Delivery, MovedBranch, Retarget } from '../../../domain/remote/delivery';
import { RemoteFault } from '../../../domain/remote/fault';
import type { Task } from '../../../domain/task/task';
import { clip } from '../../../domain/text';
import { taskEnv } from '../environment';
import { changeWorktree } from '../workspace/repair';

export async function fetchBase({ id, git_dir, base }: Task, { to }: Delivery): Promise<string> {
  const tip = await fetchBranch(git_dir, taskEnv(id), to.baseRemote, base);
  if (tip) return tip;
  const message = `The remote ${to.baseRemote} has no branch ${base}`;
  throw new RemoteFault({ kind: 'refused', message, fix: 'Push that branch again.' });
}

export async function retarget(task: Task, delivery: Delivery, base: string): Promise<Retarget> {
  const tip = await fetchBase({ ...task, base }, delivery);
  return { base, base_commit: await git(task.worktree, taskEnv(task.id), 'merge-base', tip, task.head as string) };
}

/** Undefined if the branch is still at the reviewed commit, with no merge in progress. */
async function detectMovedBranch(task: Task, delivery: Delivery): Promise<MovedBranch | undefined> {
  const { id, worktree, branch } = task;
  const env = taskEnv(id);
  const head = await git(worktree, env, 'rev-parse', `refs/heads/${branch}`);
  const merging = await resolveCommit(worktree, env, 'MERGE_HEAD');
  if (head === task.head && !merging) return undefined;
  const sides = [await fetchBase(task, delivery), head, ...(merging ? [merging] : [])];
  const conflicts = (await conflictedFiles(worktree, env)).slice(0, 50);
  return { head, base: await git(worktree, env, 'merge-base', ...sides), conflicts };
}

/** A merge that stops at conflicts is left open for the developer. */
async function merge({ id, worktree }: Task, what: string, ...args: string[]): Promise<void> {
  const failure = await tryMerge(worktree, taskEnv(id), '--ff', '-m', `Merge ${what}`, ...args);
  if (failure === undefined || (await isMerging(worktree, taskEnv(id)))) return;
  throw new LaybyError('invalid', `Merging ${what} failed: ${clip(failure, 1000)}`, { code: 'GIT_FAILED' });
}

/** Runs `change` unless the branch has moved already: by an earlier attempt, or by a person in the worktree. */
function moveBranch(task: Task, delivery: Delivery, change: () => Promise<void>): Promise<MovedBranch | undefined> {
  return changeWorktree(task, async () => {
    await concludeMerge(task.worktree, taskEnv(task.id));
    const earlier = await detectMovedBranch(task, delivery);
    if (earlier) return earlier;
    await change();
    return detectMovedBranch(task, delivery);
  });
}

/** Integrates what others have pushed to the branch. Returns the remote's commit, and the branch if it moved. */
export async function takeRemoteCommits(
  task: Task,
  delivery: Delivery,
): Promise<{ theirs?: string; moved?: MovedBranch }> {
  const { id, worktree, branch, git_dir } = task;
  const [env, ours] = [taskEnv(id), task.head as string];
  const theirs = await fetchBranch(git_dir, env, delivery.to.pushRemote, branch);
  const moved = await moveBranch(task, delivery, async () => {
    if (!theirs || theirs === ours) return;
    // The task has no unpushed commits, so take the remote's history, even if it was rewritten.
    if (ours === delivery.pushed) await git(worktree, env, 'reset', '-q', '--keep', theirs);
    else if (await isAncestor(worktree, env, theirs, ours)) return;
    // The developer rewrote pushed commits. `merge -s ours` keeps its files and avoids a force push.
    else if (theirs === delivery.pushed) await merge(task, 'the commits already pushed', '-s', 'ours', theirs);
    else await merge(task, 'what others pushed', theirs);
  });
  const contained =
    theirs !== undefined && moved !== undefined && (await isAncestor(worktree, env, theirs, moved.head));
  return { theirs, moved: moved && { ...moved, contains: contained ? theirs : undefined } };
}

/** Null if the branch already contains the base. */
export async function mergeBase(task: Task, delivery: Delivery, keepConflicts: boolean): Promise<MovedBranch | null> {
  const moved = await moveBranch(task, delivery, async () => merge(task, task.base, await fetchBase(task, delivery)));
  if (!moved) return null;
  if (moved.conflicts.length > 0 && !keepConflicts)
    await changeWorktree(task, () => git(task.worktree, taskEnv(task.id), 'merge', '--abort'));
  return moved;
}
