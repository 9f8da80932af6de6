// Brings commits from the remote onto a task's branch: other people's, or the base's.

import { resolveCommit } from '../../../adapters/git/checkout';
import { git } from '../../../adapters/git/git';
import { concludeMerge, conflictedFiles, isAncestor, isMerging, tryMerge } from '../../../adapters/git/merge';
import { fetchBranch, fetchPushedBranch } from '../../../adapters/git/remote';
import { updateSubmodules } from '../../../adapters/git/submodules';
import { LaybyError } from '../../../domain/errors';
import type { Delivery, MovedBranch, Retarget } from '../../../domain/remote/delivery';
import { RemoteFault } from '../../../domain/remote/fault';
import type { Task } from '../../../domain/task/task';
import { clip } from '../../../domain/text';
import { taskEnv } from '../environment';
import { checkBranch } from '../workspace/branch-checks';
import { changeWorktree } from '../workspace/repair';
import { undoScriptChanges } from '../workspace/script-changes';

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
    await checkBranch(task, taskEnv(task.id));
    await concludeMerge(task.worktree, taskEnv(task.id));
    const earlier = await detectMovedBranch(task, delivery);
    if (earlier) return earlier;
    await change();
    await updateSubmodules(task.worktree, taskEnv(task.id), [task.git_dir]);
    return detectMovedBranch(task, delivery);
  });
}

export interface RemoteBranch {
  /** Its commit, and whether that is one which layby pushed and the developer has since rewritten. */
  theirs?: string;
  isRewritten: boolean;
  moved?: MovedBranch;
}

/** Integrates what others have pushed to the branch. */
export async function takeRemoteCommits(task: Task, delivery: Delivery): Promise<RemoteBranch> {
  const { id, worktree, branch, git_dir } = task;
  const { pushed, foreignHead } = delivery;
  const [env, ours] = [taskEnv(id), task.head as string];
  const theirs = await fetchPushedBranch(git_dir, env, delivery.to.pushRemote, branch);
  let isRewritten = false;
  const moved = await moveBranch(task, delivery, async () => {
    if (!theirs || theirs === ours) return;
    if (ours !== pushed && (await isAncestor(worktree, env, theirs, ours))) return;
    isRewritten = theirs === pushed && (!foreignHead || (await isAncestor(worktree, env, foreignHead, ours)));
    if (isRewritten) return;
    await undoScriptChanges(id);
    // The task has no unpushed commits, so take the remote's history, even if it was rewritten.
    if (ours === pushed) await git(worktree, env, 'reset', '-q', '--keep', theirs);
    // The developer rewrote others' commits too. `merge -s ours` keeps both those and its files.
    else if (theirs === pushed) await merge(task, 'the commits already pushed', '-s', 'ours', theirs);
    else await merge(task, 'what others pushed', theirs);
  });
  const contained =
    theirs !== undefined && moved !== undefined && (await isAncestor(worktree, env, theirs, moved.head));
  return { theirs, isRewritten, moved: moved && { ...moved, contains: contained ? theirs : undefined } };
}

/** Null if the branch already contains the base. */
export async function mergeBase(task: Task, delivery: Delivery, keepConflicts: boolean): Promise<MovedBranch | null> {
  const moved = await moveBranch(task, delivery, async () => {
    const tip = await fetchBase(task, delivery);
    await undoScriptChanges(task.id);
    await merge(task, task.base, tip);
  });
  if (!moved) return null;
  if (moved.conflicts.length > 0 && !keepConflicts)
    await changeWorktree(task, () => git(task.worktree, taskEnv(task.id), 'merge', '--abort'));
  return moved;
}
