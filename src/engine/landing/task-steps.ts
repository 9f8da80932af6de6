// What a task does in git on its way into a line, and after it.

import { resolveCommit } from '../../adapters/git/checkout';
import { findBranchUse } from '../../adapters/git/fast-forward';
import { git, gitSucceeds } from '../../adapters/git/git';
import { conflictedFiles, isMerging, mergeHeads, tryMerge } from '../../adapters/git/merge';
import { counterpartOf } from '../../adapters/git/merge-tree';
import { updateSubmodules } from '../../adapters/git/submodules';
import { LaybyError, messageOf } from '../../domain/errors';
import type { Readiness } from '../../domain/landing/landing';
import type { MovedBranch } from '../../domain/remote/delivery';
import type { StepInput } from '../../domain/task/activity-inputs';
import type { RepoSettings } from '../../domain/task/state';
import { isFinished } from '../../domain/task/task';
import { clip } from '../../domain/text';
import { MINUTE } from '../../domain/time';
import { loadEnv } from '../../home/environments';
import { taskEnvName } from '../../home/task-files';
import { inTurn } from '../../system/in-turn';
import type { Engine } from '../engine';
import { openLeases, signalLease } from '../leases/leases';
import { taskEnv } from '../tasks/environment';
import { endLeftRunning } from '../tasks/left-running';
import { SETTINGS_FILES } from '../tasks/repo-settings';
import { checkBranch, requireRepository } from '../tasks/workspace/branch-checks';
import { removeCleanWorktree } from '../tasks/workspace/remove';
import { changeWorktree } from '../tasks/workspace/repair';
import { undoScriptChanges } from '../tasks/workspace/script-changes';
import { requireSetupAgain } from '../tasks/workspace/workspace-file';
import { takeBaseSettings } from './base-settings';
import { requireTip } from './combine';
import { missingWork, workOnBranch } from './finished-work';

export async function readReadiness(engine: Engine, { task }: StepInput): Promise<Readiness> {
  const { id, git_dir, branch, base } = task;
  requireRepository(task);
  const env = loadEnv(taskEnvName(id));
  const tip = await requireTip(task, env);
  const work = await workOnBranch(task, env, await resolveCommit(git_dir, env, `refs/heads/${branch}`), tip);
  const earlier = (await missingWork(engine, env, task)).filter((other) => other.base === base);
  const keepsSettings = ['diff', '--quiet', work.base_commit, work.head, '--', ...SETTINGS_FILES];
  return {
    ...work,
    tip,
    needs: earlier.flatMap(({ id, landing }) => (landing ? id : [])),
    unlanded: earlier.find(({ landing }) => !landing)?.id,
    changesSettings: !(await gitSucceeds(git_dir, env, ...keepsSettings)),
  };
}

/** Merges the base into the task's branch. A merge that stops at conflicts is left open for the developer. */
export function mergeBaseIn({ task }: StepInput): Promise<MovedBranch & { settings?: RepoSettings }> {
  const { id, worktree, git_dir, base } = task;
  const merge = async (): Promise<MovedBranch & { settings?: RepoSettings }> => {
    const env = taskEnv(id);
    const { tip: head } = await checkBranch(task, env);
    const tip = await requireTip(task, env);
    const theirs = mergeHeads(worktree)[0] ?? (await counterpartOf(git_dir, env, tip, { ...task, head }));
    if (!(await isMerging(worktree, env))) {
      await undoScriptChanges(id);
      requireSetupAgain(id);
      const failure = await tryMerge(
        worktree,
        env,
        '--ff',
        '--no-verify-signatures',
        '-m',
        `Merge branch '${base}'`,
        theirs,
      );
      if (failure !== undefined && !(await isMerging(worktree, env)))
        throw new LaybyError(
          'not_allowed',
          `Merging ${base} into ${worktree} failed. Put that right, then resume.\n${clip(failure, 1000)}`,
        );
    }
    await updateSubmodules(worktree, env, [git_dir]);
    return {
      head: await git(worktree, env, 'rev-parse', 'HEAD'),
      base: theirs,
      conflicts: (await conflictedFiles(worktree, env)).slice(0, 50),
      settings: await takeBaseSettings(task, env, tip),
    };
  };
  return inTurn(worktree, () => changeWorktree(task, merge));
}

/** A stack's teardown may need files from the worktree. */
async function endStacks(engine: Engine, task: string): Promise<void> {
  const own = (): string[] =>
    openLeases(engine).flatMap((lease) => (lease.task === task && lease.state !== 'reap_failed' ? lease.id : []));
  const end = { cause: 'task_ended', reason: 'its task landed' } as const;
  await Promise.all(own().map((id) => signalLease(engine, id, 'cancel', { end })));
  const deadline = Date.now() + MINUTE;
  await engine.view.until(['lease'], () => own().length === 0 || undefined, { signal: engine.stopping, deadline });
}

/** Removes a landed task's worktree and branch, or returns why they stay. */
export async function clearLanded(engine: Engine, { task }: StepInput): Promise<string | undefined> {
  const { id, git_dir, branch, head } = task;
  const [env, ref] = [loadEnv(taskEnvName(id)), `refs/heads/${branch}`];
  // After a squash nothing else leads to the work, and `task diff` needs it.
  await git(git_dir, env, 'update-ref', `refs/layby/landed/${id}`, head as string);
  await Promise.all([endLeftRunning(id), endStacks(engine, id)]);
  const tip = await resolveCommit(git_dir, env, ref);
  if (tip && tip !== head) return `${branch} has newer commits.`;
  const user = engine.view
    .list('task')
    .find(
      (other) =>
        !isFinished(other) && other.git_dir === git_dir && (other.repo === task.worktree || other.base === branch),
    );
  if (user) return `The task ${user.id} starts from it.`;
  const unsaved = await inTurn(task.worktree, () => removeCleanWorktree(task, env)).catch(messageOf);
  if (unsaved || !tip) return unsaved;
  const elsewhere = await findBranchUse(git_dir, env, branch);
  if (elsewhere) return `${branch} is checked out in ${elsewhere.checkout}.`;
  await git(git_dir, env, 'update-ref', '-d', ref, tip);
  return undefined;
}
