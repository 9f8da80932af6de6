// Finds what has been done to a task's branch or repository behind its back, before a run is spent on it.

import { existsSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import {
  attachHead,
  isSameFolder,
  lastVisitedCommit,
  listWorktrees,
  requireNotCheckedOutElsewhere,
} from '../../../adapters/git/branch';
import { resolveCommit } from '../../../adapters/git/checkout';
import { git, gitSucceeds, tryGit } from '../../../adapters/git/git';
import { isAncestor } from '../../../adapters/git/merge';
import { adminDirOf } from '../../../adapters/git/worktree';
import { LaybyError } from '../../../domain/errors';
import type { Env } from '../../../domain/process';
import type { StepInput } from '../../../domain/task/activity-inputs';
import { shellQuote } from '../../../domain/text';
import { runCount, taskFile } from '../../../home/task-files';
import { readText, unlessDamaged, writeAtomic, writeUnsynced } from '../../../system/files';
import { inTurn } from '../../../system/in-turn';
import { catchUpWithAgent } from './named-branch';

type TaskPlaces = StepInput['task'];

const refuse = (message: string): LaybyError => new LaybyError('not_allowed', message, { code: 'BRANCH_UNUSABLE' });

export function requireRepository({ repo, git_dir }: TaskPlaces): void {
  if (existsSync(join(git_dir, 'objects'))) return;
  const missing = existsSync(repo) ? git_dir : repo;
  throw refuse(
    `The repository is no longer at ${missing}. If it was moved, move it back or run \`ln -s NEW_PLACE ${shellQuote(missing)}\`, then resume.`,
  );
}

/** Lies in the repository, so that it is not restored with the home. */
const lastRunFile = (worktree: string): string => join(adminDirOf(worktree), 'layby-last-run');

export const recordLastRun = (worktree: string, run: string): void => writeUnsynced(lastRunFile(worktree), `${run}\n`);

/** Whether the home, and the worktree's files with it, come from a backup that is older than the repository. */
export function isFromOlderBackup({ id, worktree }: TaskPlaces): boolean {
  return Number.parseInt(unlessDamaged(() => readText(lastRunFile(worktree))) ?? '', 10) > runCount(id);
}

const detachedFile = (id: string): string => taskFile(id, 'detached-for-hooks');

/** Runs `work` with HEAD at `commit`, and the index and the files as they are. The branch does not move. */
export async function withHeadAt<T>(
  { id, worktree, branch }: TaskPlaces,
  env: Env,
  commit: string,
  work: () => Promise<T>,
): Promise<T> {
  writeAtomic(detachedFile(id), '');
  await git(worktree, env, 'update-ref', '--no-deref', 'HEAD', commit);
  const result = await work();
  await attachHead(worktree, env, branch);
  rmSync(detachedFile(id));
  return result;
}

function missingBranch(
  { repo, branch, head, base_commit }: TaskPlaces,
  renamedTo?: string,
  lastVisited?: string,
): LaybyError {
  const command = `git -C ${shellQuote(repo)} branch`;
  return renamedTo
    ? refuse(
        `The branch ${branch} was renamed to ${renamedTo}. Run \`${command} -m ${shellQuote(renamedTo)} ${branch}\`, then resume.`,
      )
    : refuse(
        `The branch ${branch} was deleted. Run \`${command} ${branch} ${lastVisited ?? head ?? base_commit}\`, then resume.`,
      );
}

/** Before a worktree is made again: without its commits, the task would go on as if it had done nothing. */
export async function requireWorkKept(
  { repo, git_dir, worktree, branch, base, head }: TaskPlaces,
  env: Env,
): Promise<void> {
  if (!head || !existsSync(worktree)) return;
  for (const name of [head, `refs/heads/${branch}`]) if (await resolveCommit(git_dir, env, name)) return;
  throw refuse(
    `The repository has neither the branch ${branch} nor its last commit, as after a new clone. Its files are still in ${worktree}. Fetch that branch back, or run \`git -C ${shellQuote(repo)} branch ${branch} ${shellQuote(base)}\` to have the work done again, then resume.`,
  );
}

/** The worktree's files would undo a change that was made to its branch from elsewhere. */
async function followBranch(task: TaskPlaces, env: Env, visited: string, tip: string): Promise<void> {
  const { worktree, branch } = task;
  await tryGit(worktree, env, 'update-index', '-q', '--refresh');
  if (
    (await isAncestor(worktree, env, visited, tip)) &&
    (await gitSucceeds(worktree, env, 'read-tree', '-m', '-u', visited, tip))
  ) {
    await attachHead(worktree, env, branch);
    return;
  }
  const here = `git -C ${shellQuote(worktree)}`;
  throw refuse(
    `The branch ${branch} was moved from ${visited.slice(0, 10)} to ${tip.slice(0, 10)} from outside its worktree, which cannot follow. Run \`${here} reset --soft ${visited}\` to put it back, or \`${here} reset --hard\` to go on from there, then resume.`,
  );
}

export const cutFromHistory = ({ worktree, branch, base, head, base_commit }: TaskPlaces): string =>
  `The branch ${branch} no longer shares any history with ${base}. Run \`git -C ${shellQuote(worktree)} reset --soft ${head ?? base_commit}\`, which keeps its files`;

/** Throws unless work can go on in the worktree. Returns the branch's commit, and whether it is checked out there. */
export async function checkBranch(task: TaskPlaces, env: Env): Promise<{ tip: string; isCheckedOut: boolean }> {
  const { id, git_dir, worktree, branch } = task;
  if (existsSync(detachedFile(id))) {
    await attachHead(worktree, env, branch);
    rmSync(detachedFile(id));
  }
  await catchUpWithAgent(task, env);
  const [worktrees, tip, visited] = await Promise.all([
    // Git fails on a worktree that is half created.
    inTurn(git_dir, () => listWorktrees(git_dir, env)),
    resolveCommit(git_dir, env, `refs/heads/${branch}`),
    lastVisitedCommit(worktree, env),
  ]);
  const checkedOut = worktrees.find(({ path }) => basename(path) === id && isSameFolder(path, worktree))?.branch;
  if (!tip) throw missingBranch(task, checkedOut === branch ? undefined : checkedOut, visited);
  requireNotCheckedOutElsewhere(worktrees, branch, worktree);
  if (checkedOut === branch && visited && visited !== tip) await followBranch(task, env, visited, tip);
  return { tip, isCheckedOut: checkedOut === branch };
}
