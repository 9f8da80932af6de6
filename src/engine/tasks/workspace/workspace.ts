import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { resolveCommit } from '../../../adapters/git/checkout';
import { type CommitResult, commitWorktree } from '../../../adapters/git/commit-worktree';
import { copyUntracked } from '../../../adapters/git/copy';
import { git, tryGit } from '../../../adapters/git/git';
import { isMerging, tryMerge } from '../../../adapters/git/merge';

import { repairLinks, unregisterIfDamaged } from '../../../adapters/git/repair-links';
import { addWorktree, ensureCleanCheckout, hasWorktree, removeCheckout } from '../../../adapters/git/worktree';
import { lastValidConfig } from '../../../config/home-config';
import { LaybyError } from '../../../domain/errors';
import type { Env } from '../../../domain/process';
import type { StepInput, Workspace } from '../../../domain/task/activity-inputs';
import { oneLine } from '../../../domain/text';
import { SECOND } from '../../../domain/time';
import { envToCleanUp, loadEnv, removeEnv } from '../../../home/environments';
import { copiesFile, reviewPath, taskEnvName, taskFile } from '../../../home/task-files';
import { unlessMissing, writeAtomic } from '../../../system/files';
import { inTurn } from '../../../system/in-turn';
import { log } from '../../../system/log';
import { taskEnv } from '../environment';
import { profilesFile } from '../frozen-profiles';
import { endLeftRunning } from '../left-running';
import { knownIntact } from './dirty-marker';
import { dropChangedLeftovers, forgetLeftovers } from './leftovers';
import { finishWriting, repairWorkspace } from './repair';
import { forgetPowerCut, lastRunLostWrites } from './repair-files';
import { readWorkspaceFile, writeWorkspaceFile } from './workspace-file';

const RUN_LOST_WRITES = 'The machine went down before the last run had reached the disk.';

// An operator may be waiting for the task to close.
const REMOVE_WAIT_MS = 2 * SECOND;

/** Returns why merging failed, if it did. Aborts any merge that it started and could not finish. */
async function mergeAll(worktree: string, env: Env, commits: string[]): Promise<string | undefined> {
  if (await isMerging(worktree, env)) return 'a merge is under way there';
  for (const commit of commits) {
    const failure = await tryMerge(worktree, env, commit);
    if (failure === undefined) continue;
    await tryGit(worktree, env, 'merge', '--abort');
    return failure;
  }
  return undefined;
}

/** Merges the work of the task's dependencies, and returns the commit to start from. */
async function mergeEarlierWork(
  { id, worktree, branch, after }: StepInput['task'],
  env: Env,
  commits: string[],
): Promise<string> {
  const failure = await mergeAll(worktree, env, commits);
  if (failure === undefined) return git(worktree, env, 'rev-parse', 'HEAD');
  writeAtomic(taskFile(id, 'unmerged'), '');
  const message = `The work of ${after.join(' and ')} does not merge into ${branch} (${oneLine(failure, 300)}). Merge and commit it in ${worktree}, then resume.`;
  throw new LaybyError('not_allowed', message);
}

/** A folder that is no longer a worktree may still hold work. */
function setAside({ id, worktree }: StepInput['task']): void {
  if (!unlessMissing(() => readdirSync(worktree))?.length) return;
  const aside = `${worktree}.orphaned-${Date.now()}`;
  unlessMissing(() => renameSync(worktree, aside));
  log(`the worktree of ${id} was no longer one; its files are in ${aside}`);
}

/** Makes the task's worktree and branch, unless they are there. A deleted worktree is made again from the branch. */
export function prepareWorkspace({ task, frozen, startFrom = [] }: StepInput): Promise<Workspace> {
  const { id, worktree, branch } = task;
  return inTurn(worktree, async () => {
    await repairWorkspace(task, frozen.copy);
    const earlier = readWorkspaceFile(id);
    if (earlier?.complete && hasWorktree(worktree))
      return { worktreeGeneration: earlier.worktreeGeneration, base: earlier.base };
    const env = loadEnv(taskEnvName(id));
    if (earlier?.complete) setAside(task);
    // Until it is complete no agent has seen it, so the next attempt may start over.
    if (earlier) writeWorkspaceFile(id, { ...earlier, complete: false });
    forgetLeftovers(id);
    // The branch too may be gone, once it was merged.
    const start = (task.head && (await resolveCommit(task.git_dir, env, task.head))) ?? task.base_commit;
    const beingMerged = !earlier && existsSync(taskFile(id, 'unmerged')) && hasWorktree(worktree);
    if (!beingMerged) await addWorktree(task.git_dir, env, worktree, start, branch);
    const base =
      earlier?.base ?? (startFrom.length > 0 ? await mergeEarlierWork(task, env, startFrom) : task.base_commit);
    if (frozen.copy.length > 0) await copyUntracked(task.repo, env, frozen.copy, worktree, copiesFile(id));
    const workspace = { worktreeGeneration: randomUUID(), base };
    await finishWriting(id);
    writeWorkspaceFile(id, { ...workspace, complete: true });
    return workspace;
  });
}

/** Call inside `inTurn(worktree)`. The commit is flushed to disk before this returns. */
async function commitAll({ task, frozen }: StepInput, unfinished: boolean): Promise<CommitResult | undefined> {
  const { id, worktree, branch, base_commit, title, round } = task;
  const subject = `${unfinished ? 'Unfinished: ' : ''}${oneLine(title, 100)}`;
  const message = `${subject}\n\nRound ${round} of the layby task ${id}.`;
  const signingMs = unfinished ? undefined : lastValidConfig().limits.signing;
  await repairWorkspace(task, frozen.copy);
  if (!hasWorktree(worktree) || !readWorkspaceFile(id)?.complete) return undefined;
  if (!unfinished && lastRunLostWrites(id))
    return { head: task.head ?? base_commit, changed: true, problem: RUN_LOST_WRITES };
  await dropChangedLeftovers(id);
  const work = await commitWorktree(worktree, taskEnv(id), branch, base_commit, { message, signingMs });
  if (!unfinished) forgetPowerCut(id);
  await finishWriting(id);
  return work;
}

export const commitWork = (input: StepInput, unfinished: boolean): Promise<CommitResult | undefined> =>
  inTurn(input.task.worktree, () => commitAll(input, unfinished));

/** Makes the reviewer's checkout a clean copy of the task's commit. */
export async function checkOutForReview(input: StepInput): Promise<void> {
  const { id, git_dir, worktree, head, base_commit } = input.task;
  // A commit that was damaged is made again from its files. The task then sees that its branch has moved.
  const lost = head && !(await resolveCommit(git_dir, taskEnv(id), head));
  const recommitted = lost ? await inTurn(worktree, () => commitAll(input, false)) : undefined;
  await ensureCleanCheckout(git_dir, taskEnv(id), reviewPath(id), recommitted?.head ?? head ?? base_commit);
}

export async function branchHead({ task, frozen }: StepInput): Promise<string | undefined> {
  await inTurn(task.worktree, () => repairWorkspace(task, frozen.copy));
  return resolveCommit(task.git_dir, taskEnv(task.id), `refs/heads/${task.branch}`);
}

async function removeReview({ id, git_dir, worktree, branch }: StepInput['task']): Promise<void> {
  const env = envToCleanUp(taskEnvName(id));
  repairLinks(git_dir, worktree, branch);
  await inTurn(git_dir, async () => unregisterIfDamaged(git_dir, reviewPath(id)));
  await removeCheckout(git_dir, env, reviewPath(id));
}

/** Removes everything of a finished task except its worktree, branch and logs. */
export async function cleanUpTask({ task }: StepInput): Promise<void> {
  const { id } = task;
  knownIntact.delete(id);
  await endLeftRunning(id);
  const removing = removeReview(task).catch((error) => log(`could not remove ${reviewPath(id)}`, error));
  removeEnv(taskEnvName(id));
  rmSync(profilesFile(id), { recursive: true, force: true });
  await Promise.race([removing, sleep(REMOVE_WAIT_MS, undefined, { ref: false })]);
}
