// Merges other work into a task's branch: that of the tasks which it comes after, and its base.

import { git } from '../../../adapters/git/git';
import { conflictedFiles, isAncestor, isMerging, tryMerge } from '../../../adapters/git/merge';
import { mergedInto } from '../../../adapters/git/merged';
import { updateSubmodules } from '../../../adapters/git/submodules';
import { LaybyError } from '../../../domain/errors';
import { EARLIER_WORK } from '../../../domain/remote/delivery';
import type { StepInput } from '../../../domain/task/activity-inputs';
import { oneLine } from '../../../domain/text';
import { taskEnv } from '../environment';
import { baseTip } from './base';
import { changeWorktree } from './repair';
import { undoScriptChanges } from './script-changes';
import { readWorkspaceFile, requireSetupAgain, updateWorkspaceFile } from './workspace-file';

/**
 * Merges the commits that `workspace.json` lists as unmerged. At a conflict it stops, leaves that merge open for the
 * developer, and returns the files.
 */
export async function mergeEarlierWork({ task }: StepInput): Promise<string[]> {
  const { id, worktree } = task;
  const env = taskEnv(id);
  await undoScriptChanges(id);
  for (const commit of readWorkspaceFile(id)?.unmerged ?? []) {
    // The user may have squashed it into the base.
    if (await mergedInto(worktree, env, commit, 'HEAD')) continue;
    const failure = await tryMerge(worktree, env, '--ff', '-m', `Merge ${EARLIER_WORK}`, commit);
    if (failure === undefined) continue;
    if (await isMerging(worktree, env)) return (await conflictedFiles(worktree, env)).slice(0, 50);
    const what = `The work of ${task.after.join(' and ')} does not merge into ${task.branch}`;
    throw new LaybyError('not_allowed', `${what} (${oneLine(failure, 300)}). Fix the cause, then resume.`);
  }
  updateWorkspaceFile(id, { unmerged: [] });
  await updateSubmodules(worktree, env, [task.git_dir]);
  return [];
}

/** Takes in the base as it is now, if that needs nobody's help. Returns the base's commit if the branch has changed. */
export async function takeInBase(input: StepInput, ...mergeFlags: string[]): Promise<string | undefined> {
  const { id, worktree, git_dir, base } = input.task;
  const env = taskEnv(id);
  const tip = await baseTip(input, env);
  if (!tip || (await isAncestor(worktree, env, tip, 'HEAD')) || (await isMerging(worktree, env))) return undefined;
  return changeWorktree(input.task, async () => {
    await undoScriptChanges(id);
    requireSetupAgain(id);
    const failure = await tryMerge(worktree, env, ...mergeFlags, '-m', `Merge ${base}`, tip);
    if (failure === undefined) await updateSubmodules(worktree, env, [git_dir]);
    else if (await isMerging(worktree, env)) await git(worktree, env, 'merge', '--abort');
    return failure === undefined ? tip : undefined;
  });
}
