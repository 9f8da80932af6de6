// A `command` stack runs the worktree's code, so a task's is as confined as its other scripts. The other providers
// only ask Docker, which no sandbox here would hold.

import { secretPaths } from '../../adapters/agents/sandbox/secrets';
import { confine, confinesScripts } from '../../adapters/confinement/confine';
import { markConfined } from '../../adapters/confinement/refused-write';
import type { Confinement } from '../../adapters/confinement/rules';
import type { Stack } from '../../adapters/stacks/provider';
import type { Lease } from '../../domain/lease/lease';
import type { Task } from '../../domain/task/task';
import { confinementFile, dataDir } from '../../home/lease-files';
import { readJson, writeJson } from '../../system/files';
import { frozenProfile } from '../tasks/frozen-profiles';

type Limits = Pick<Confinement, 'task' | 'repo' | 'gitDir' | 'profile'>;

/** The limits are the lease's own, because `down` runs after the task's profiles have gone. */
export function freezeConfinement({ id, provider }: Lease, task: Task): void {
  if (provider !== 'command') return;
  const developer = frozenProfile(task, task.developer);
  if (!confinesScripts(developer)) return;
  // Its `env` may hold secrets.
  const profile = { ...developer, env: {}, writable: [...developer.writable, dataDir(id)] };
  writeJson(confinementFile(id), { task: task.id, repo: task.repo, gitDir: task.git_dir, profile } satisfies Limits);
}

/** One of the stack's commands, within those limits if it has any. `dir` is where it will be launched from. */
export async function confinedInStack({ lease, cwd, env }: Stack, argv: string[], dir?: string): Promise<string[]> {
  const limits = readJson<Limits>(confinementFile(lease.id), 'remove it');
  if (!limits) return argv;
  if (dir) markConfined(dir);
  return confine({ ...limits, cwd, env, secrets: secretPaths() }, argv, 'confine_scripts: false');
}
