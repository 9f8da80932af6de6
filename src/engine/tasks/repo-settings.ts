// A task's copies of layby.yaml and of the repository's prompts.

import { existsSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { currentBranch, isSameFolder } from '../../adapters/git/branch';
import { exportFiles, resolveCommit } from '../../adapters/git/checkout';
import { gitSucceeds, isGitFolder } from '../../adapters/git/git';
import { hasWorktree } from '../../adapters/git/worktree';
import type { RepoConfig } from '../../config/repo-config';
import { readRepoConfig, repoSettingsOf } from '../../config/repo-config';
import type { Env } from '../../domain/process';
import type { StepInput } from '../../domain/task/activity-inputs';
import { OWN_BRANCHES } from '../../domain/task/branch-name';
import type { RepoSettings } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { loadEnv } from '../../home/environments';
import { taskEnvName, taskFile, worktreePath } from '../../home/task-files';
import { inTurn } from '../../system/in-turn';
import { taskEnv } from './environment';
import { freezePrompts } from './runs/prompt';
import { freezeStacks, stacksOf } from './stacks';
import { rewriteLeftoversList } from './workspace/leftovers';
import { copyIntoWorktree } from './workspace/workspace';
import { readWorkspaceFile } from './workspace/workspace-file';

export const SETTINGS_FILES: string[] = [
  'layby.yaml',
  ...['planner', 'developer', 'reviewer'].map((role) => `.layby/prompts/${role}.md`),
];

/** The folder that has the repository's settings. A bare repository has them only in a commit. */
export async function settingsFolder(id: string, repo: string, env: Env): Promise<string> {
  if (!isGitFolder(repo)) return repo;
  await exportFiles(repo, env, 'HEAD', SETTINGS_FILES, taskFile(id, 'settings'));
  return taskFile(id, 'settings');
}

export function freezeRepoFiles(id: string, folder: string, config: RepoConfig): void {
  freezeStacks(id, stacksOf(folder, taskEnv(id), config));
  rmSync(taskFile(id, 'prompts'), { recursive: true, force: true });
  freezePrompts(id, folder);
}

/** Whether an agent may have written the settings in the user's checkout, because that shows a task's branch. */
async function showsAgentsSettings(task: StepInput['task'], env: Env, tasks: Task[]): Promise<boolean> {
  const { repo, git_dir, base, base_commit, head } = task;
  const isTaskBranch = (name: string): boolean =>
    name.startsWith(OWN_BRANCHES) || tasks.some((other) => other.git_dir === git_dir && other.branch === name);
  if (isSameFolder(dirname(repo), dirname(worktreePath('any')))) return true;
  const branch = await currentBranch(repo, env);
  const onTaskBranch = branch
    ? isTaskBranch(branch)
    : head !== null && head === (await resolveCommit(repo, env, 'HEAD'));
  return (
    onTaskBranch &&
    (isTaskBranch(base) ||
      !(await gitSucceeds(repo, env, 'diff', '--quiet', base_commit, 'HEAD', '--', ...SETTINGS_FILES)))
  );
}

/** Takes the settings and the files of `copy` as they are now. Returns nothing if the task has to keep what it has. */
export async function refreezeRepoSettings(input: StepInput, tasks: Task[]): Promise<RepoSettings | undefined> {
  const { id, repo, worktree } = input.task;
  const env = loadEnv(taskEnvName(id));
  if (!existsSync(repo) || (await showsAgentsSettings(input.task, env, tasks))) return undefined;
  const folder = await settingsFolder(id, repo, env);
  // The checkout may be on a branch that lacks the file, and the task must not lose its check.
  if (!existsSync(join(folder, 'layby.yaml'))) return undefined;
  const config = readRepoConfig(folder);
  const settings = repoSettingsOf(config);
  freezeRepoFiles(id, folder, config);
  await inTurn(worktree, async () => {
    if (!hasWorktree(worktree) || !readWorkspaceFile(id)?.complete || settings.copy.length === 0) return;
    await copyIntoWorktree({ ...input, frozen: { ...input.frozen, ...settings } }, worktree, env);
    await rewriteLeftoversList(id);
  });
  return settings;
}
