// Launches a script of `init --verify` as a task would, or a draft could pass here and fail there.
import { profilesFor } from '../../adapters/agents/profiles';
import { secretPaths } from '../../adapters/agents/sandbox/secrets';
import { confine, confinesScripts } from '../../adapters/confinement/confine';
import { markConfined } from '../../adapters/confinement/refused-write';
import { withTaskGit } from '../../adapters/task-git/shim';
import { lastValidConfig } from '../../config/home-config';
import type { Env } from '../../domain/process';
import { awayFromCheckout } from '../../engine/tasks/checkout-variables';
import type { ScriptRequest } from '../../engine/tasks/runs/scripts';
import { withCliOnPath } from '../../home/cli-on-path';
import type { LaunchOptions } from '../../system/processes/detached';

export interface Caller {
  root: string;
  gitDir: string;
  env: Env;
  /** `task.developer` in layby.yaml. */
  developer?: string;
}

export async function trialLaunch(caller: Caller, { argv, cwd, dir }: ScriptRequest): Promise<LaunchOptions> {
  const { root: repo, gitDir, developer } = caller;
  // A script's `docker compose down` must not hit the user's project.
  const project = `layby-verify-${process.pid}`;
  const env = {
    ...awayFromCheckout(caller.env, { repo, git_dir: gitDir }, cwd),
    CI: 'true',
    COMPOSE_PROJECT_NAME: project,
    SUPABASE_PROJECT_ID: project,
  };
  const launch = { argv, cwd, env, mergeOutput: true };
  const profiles = profilesFor(lastValidConfig(), caller.env);
  const profile = developer ? profiles.get(developer) : [...profiles.values()][0];
  if (!profile || !confinesScripts(profile)) return launch;
  markConfined(dir);
  const confinement = { task: project, cwd, repo, gitDir, env, profile, secrets: secretPaths() };
  const confinedEnv = await withTaskGit(withCliOnPath(env), { gitDir, cwd, sandboxed: true });
  return { ...launch, env: confinedEnv, argv: await confine(confinement, argv, 'confine_scripts: false') };
}
