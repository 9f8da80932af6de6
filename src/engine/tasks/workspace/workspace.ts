import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { resolveCommit } from '../../../adapters/git/checkout';
import { copyUntracked } from '../../../adapters/git/copy';
import { git, gitSucceeds } from '../../../adapters/git/git';
import { hooksInCheckout } from '../../../adapters/git/hooks';
import { repairLinks, unregisterIfDamaged } from '../../../adapters/git/repair-links';
import { showChangedPaths } from '../../../adapters/git/sparse';
import { addWorktree, ensureCleanCheckout, hasWorktree, removeCheckout } from '../../../adapters/git/worktree';
import { LaybyError } from '../../../domain/errors';
import type { Env } from '../../../domain/process';
import type { StepInput, Workspace } from '../../../domain/task/activity-inputs';
import { SECOND } from '../../../domain/time';
import { envToCleanUp, loadEnv, removeEnv } from '../../../home/environments';
import { baseCheckPath, copiesFile, reviewPath, taskEnvName } from '../../../home/task-files';
import { unlessMissing } from '../../../system/files';
import { inTurn } from '../../../system/in-turn';
import { log } from '../../../system/log';
import { taskEnv } from '../environment';
import { profilesFile } from '../frozen-profiles';
import { ignoreInstallPaths } from '../install/ignore';
import { endLeftRunning } from '../left-running';
import { baseTip, diffBaseOf, gitFoldersOf } from './base';
import { checkBranch, cutFromHistory, isFromOlderBackup, requireRepository, requireWorkKept } from './branch-checks';
import { commitWork } from './commit';
import { knownIntact } from './dirty-marker';
import { mergeEarlierWork, takeInBase } from './earlier-work';
import { forgetLeftovers } from './leftovers';
import { claimBranch } from './named-branch';
import { finishWriting, repairWorkspace } from './repair';
import { forgetScriptChanges } from './script-changes';
import type { WorkspaceFile } from './workspace-file';
import { readWorkspaceFile, updateWorkspaceFile, writeWorkspaceFile } from './workspace-file';

// An operator may be waiting for the task to close.
const REMOVE_WAIT_MS = 2 * SECOND;

/** A folder that cannot serve as the worktree may still hold work. */
function setAside({ id, worktree }: StepInput['task']): void {
  if (!unlessMissing(() => readdirSync(worktree))?.length) return;
  const aside = `${worktree}.orphaned-${Date.now()}`;
  unlessMissing(() => renameSync(worktree, aside));
  log(`the worktree of ${id} could not be used; its files are in ${aside}`);
}

/** Copies the files of `copy`, and the folder of the repository's hooks if that is generated. */
export async function copyIntoWorktree({ task, frozen }: StepInput, worktree: string, env: Env): Promise<void> {
  if (!existsSync(task.repo)) return;
  const hooks = await hooksInCheckout(task.repo, env);
  const patterns = [...frozen.copy, ...(hooks ? [hooks] : [])];
  if (patterns.length > 0) await copyUntracked(task.repo, env, patterns, worktree, copiesFile(task.id));
  // That has written the list anew.
  if (patterns.length > 0 && frozen.install) await ignoreInstallPaths(task, frozen.install);
}

async function makeWorktree(input: StepInput, earlier: WorkspaceFile | undefined): Promise<Workspace> {
  const { task, developed, startFrom = [] } = input;
  const { id, git_dir, worktree, branch } = task;
  const env = loadEnv(taskEnvName(id));
  await claimBranch(task, env);
  if (earlier?.complete) {
    await requireWorkKept(task, env);
    setAside(task);
  }
  // Until it is complete no agent has seen it, so the next attempt may start over.
  if (earlier) writeWorkspaceFile(id, { ...earlier, complete: false });
  forgetLeftovers(id);
  forgetScriptChanges(id);
  // The branch too may be gone, once it was merged.
  const start =
    (task.head && (await resolveCommit(git_dir, env, task.head))) ??
    (developed ? undefined : await baseTip(input, env));
  await addWorktree(git_dir, env, worktree, start ?? task.base_commit, branch, gitFoldersOf(task));
  const base = earlier?.base ?? (await git(worktree, env, 'rev-parse', 'HEAD'));
  const unmerged = earlier?.unmerged ?? (earlier ? [] : startFrom);
  const workspace: Workspace = { worktreeGeneration: randomUUID(), base };
  if (unmerged.length > 0) {
    writeWorkspaceFile(id, { ...workspace, unmerged, complete: false });
    workspace.conflicts = await mergeEarlierWork(input);
    workspace.base =
      (await diffBaseOf(input, env, {
        tips: [base, ...(workspace.conflicts.length > 0 ? [] : ['HEAD'])],
        after: startFrom,
      })) ?? base;
  }
  await showChangedPaths(worktree, env, developed ? task.base_commit : base);
  await copyIntoWorktree(input, worktree, env);
  await finishWriting(id);
  writeWorkspaceFile(id, { ...readWorkspaceFile(id), ...workspace, complete: true });
  return workspace;
}

async function checkWorktree(input: StepInput, { base }: WorkspaceFile): Promise<Workspace> {
  const { task, developed, startFrom = [] } = input;
  const env = taskEnv(task.id);
  const { tip } = await checkBranch(task, env);
  if (!(await gitSucceeds(task.git_dir, env, 'merge-base', tip, task.base_commit)))
    throw new LaybyError('not_allowed', `${cutFromHistory(task)}, then resume.`, { code: 'BRANCH_UNUSABLE' });
  // Until the developer starts, the task follows its base, as after a plan or a `setup` that had to be fixed.
  const newBase =
    !developed && tip === base && startFrom.length === 0 ? await takeInBase(input, '--ff-only') : undefined;
  if (newBase) updateWorkspaceFile(task.id, { base: newBase });
  const { worktreeGeneration, conflicts } = readWorkspaceFile(task.id) as WorkspaceFile;
  return { worktreeGeneration, base: newBase ?? base, conflicts };
}

/** Makes the task's worktree and branch, unless they are there. A deleted worktree is made again from the branch. */
export function prepareWorkspace(input: StepInput): Promise<Workspace> {
  const { task, frozen } = input;
  return inTurn(task.worktree, async () => {
    requireRepository(task);
    await repairWorkspace(task, frozen.copy);
    const earlier = readWorkspaceFile(task.id);
    const isUsable = earlier?.complete && hasWorktree(task.worktree) && !isFromOlderBackup(task);
    return isUsable ? checkWorktree(input, earlier) : makeWorktree(input, earlier);
  });
}

/** After a person has fixed the base. Returns whether the branch has taken that in. */
export const mergeFixedBase = (input: StepInput): Promise<boolean> =>
  inTurn(input.task.worktree, async () => (await takeInBase(input, '--ff')) !== undefined);

/** Makes the reviewer's checkout a clean copy of the task's commit. */
export async function checkOutForReview(input: StepInput): Promise<void> {
  const { task } = input;
  const { id, git_dir, head, base_commit } = task;
  requireRepository(task);
  const env = taskEnv(id);
  // A commit that was damaged is made again from its files. The task then sees that its branch has moved.
  const lost = head && !(await resolveCommit(git_dir, env, head));
  const recommitted = lost ? await commitWork(input, { unfinished: false, summary: '' }) : undefined;
  await ensureCleanCheckout(git_dir, env, reviewPath(id), recommitted?.head ?? head ?? base_commit, gitFoldersOf(task));
  await showChangedPaths(reviewPath(id), env, base_commit);
}

export async function branchHead({ task, frozen }: StepInput): Promise<string | undefined> {
  requireRepository(task);
  await inTurn(task.worktree, () => repairWorkspace(task, frozen.copy));
  return resolveCommit(task.git_dir, taskEnv(task.id), `refs/heads/${task.branch}`);
}

async function removeReview({ id, git_dir, worktree, branch }: StepInput['task']): Promise<void> {
  const env = envToCleanUp(taskEnvName(id));
  repairLinks(git_dir, worktree, branch);
  await inTurn(git_dir, async () => unregisterIfDamaged(git_dir, reviewPath(id)));
  for (const checkout of [reviewPath(id), baseCheckPath(id)]) await removeCheckout(git_dir, env, checkout);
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
