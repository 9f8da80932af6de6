import { dirname } from 'node:path';
import which from 'which';
import { withGitSettings } from '../../../adapters/git/excludes';
import type { Env } from '../../../domain/process';
import type { StepInput } from '../../../domain/task/activity-inputs';
import { withCliOnPath } from '../../../home/cli-on-path';
import { taskEnvName, taskProject } from '../../../home/task-files';
import { readRange } from '../../../system/files';
import { markEnv } from '../../../system/processes/marks';
import { stackUserEnv } from '../../leases/connection';
import { awayFromCheckout } from '../checkout-variables';
import { taskEnv } from '../environment';

// A signer is out of a sandbox's reach, and may wait for a person. layby signs the finished branch.
const UNSIGNED = { 'commit.gpgSign': 'false', 'tag.gpgSign': 'false', 'tag.forceSignAnnotated': 'false' };
// A rebase would move every branch in its range: an earlier task's, or the user's.
const ONLY_OWN_BRANCH = { 'rebase.updateRefs': 'false' };

/** The environment of an agent or a script that works in `cwd`. */
export function runEnv({ task, lease }: StepInput, cwd: string = task.worktree): Env {
  // Even with no stack, an agent's `docker compose down` or `supabase stop` must not hit the user's project.
  const project = taskProject(task.id);
  return {
    ...withCliOnPath(
      withGitSettings(awayFromCheckout(taskEnv(task.id), task, cwd), { ...UNSIGNED, ...ONLY_OWN_BRANCH }),
    ),
    ...markEnv(taskEnvName(task.id)),
    COMPOSE_PROJECT_NAME: project,
    SUPABASE_PROJECT_ID: project,
    ...(lease && stackUserEnv(lease)),
    LAYBY_TASK: task.id,
    LAYBY_ROUND: String(task.round),
  };
}

/** The interpreter to start an agent's program with, if its `#!/usr/bin/env` would find one in the user's checkout. */
export function interpreterFor(task: StepInput['task'], bin: string, userEnv: Env): string[] {
  const name = /^#!\s*\S*\/env\s+([\w.-]+)\s*\n/.exec(readRange(bin, 0, 200).bytes.toString())?.[1];
  const found = name && which.sync(name, { path: userEnv.PATH, nothrow: true });
  if (!found) return [];
  const { PATH: folder } = awayFromCheckout({ ...userEnv, PATH: dirname(found) }, task, task.worktree);
  return folder === dirname(found) ? [] : [found];
}
