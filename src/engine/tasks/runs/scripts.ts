// How layby runs a repository's own code for a task: `install`, `setup`, `check` and commit hooks.

import { secretPaths } from '../../../adapters/agents/sandbox/secrets';
import { confine, confinesScripts, isSandboxed } from '../../../adapters/confinement/confine';
import { markConfined } from '../../../adapters/confinement/refused-write';
import { withTaskGit } from '../../../adapters/task-git/shim';
import type { Profile } from '../../../config/profile';
import type { StepInput } from '../../../domain/task/activity-inputs';
import type { LaunchOptions } from '../../../system/processes/detached';
import { awayFromCheckout } from '../checkout-variables';
import { taskEnv } from '../environment';
import { frozenProfile } from '../frozen-profiles';
import { runEnv } from './run-env';

export interface ScriptRequest {
  argv: string[];
  /** The task's worktree, or another checkout of its repository that layby has made. */
  cwd: string;
  /** A private folder in the home, for any file that the launch needs. */
  dir: string;
  /** A commit hook is not told that it runs in CI, where many switch themselves off. */
  isHook?: boolean;
  /** Whose limits apply, if not those of the task's developer. */
  profile?: Profile;
}

type ScriptTask = Pick<StepInput['task'], 'id' | 'host' | 'developer' | 'repo' | 'git_dir'>;

export const shellArgv = (script: string): string[] => ['/bin/sh', '-c', script];

/** `argv`, as confined as the task's developer. Throws where that cannot be done. */
export async function confinedAsDeveloper(task: ScriptTask, request: ScriptRequest): Promise<string[]> {
  const { argv, cwd, dir, profile = frozenProfile(task, task.developer) } = request;
  if (!confinesScripts(profile)) return argv;
  markConfined(dir);
  const env = awayFromCheckout(taskEnv(task.id), task, cwd);
  const confinement = {
    task: task.id,
    cwd,
    repo: task.repo,
    gitDir: task.git_dir,
    env,
    profile,
    secrets: secretPaths(),
  };
  return confine(confinement, argv, 'confine_scripts: false');
}

export async function scriptLaunch(input: StepInput, request: ScriptRequest): Promise<LaunchOptions> {
  const { task } = input;
  const { cwd, isHook } = request;
  // Test runners watch for changes unless `CI` is set.
  const base = { ...runEnv(input, cwd), ...(!isHook && { CI: 'true' }) };
  const sandboxed = isSandboxed(request.profile ?? frozenProfile(task, task.developer));
  const [argv, env] = await Promise.all([
    confinedAsDeveloper(task, request),
    withTaskGit(base, { gitDir: task.git_dir, cwd, sandboxed }),
  ]);
  return { argv, cwd, env, mergeOutput: true };
}
