// How layby runs a repository's own code for a task: `install`, `setup`, `check` and commit hooks.

import type { StepInput } from '../../../domain/task/activity-inputs';
import type { LaunchOptions } from '../../../system/processes/detached';
import { runEnv } from './run-env';

export interface ScriptRequest {
  argv: string[];
  /** The task's worktree, or another checkout of its repository that layby has made. */
  cwd: string;
  /** A private folder in the home, for any file that the launch needs. */
  dir: string;
}

export const shellArgv = (script: string): string[] => ['/bin/sh', '-c', script];

export async function scriptLaunch(input: StepInput, { argv, cwd }: ScriptRequest): Promise<LaunchOptions> {
  return { argv, cwd, env: runEnv(input), mergeOutput: true };
}
