// The layby.yaml that judges a landing. It is never that of a branch which waits to land.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { exportFiles } from '../../adapters/git/checkout';
import { findBranchUse } from '../../adapters/git/fast-forward';
import { readRepoConfig, repoSettingsOf } from '../../config/repo-config';
import type { Env } from '../../domain/process';
import type { StepInput } from '../../domain/task/activity-inputs';
import type { RepoSettings } from '../../domain/task/state';
import { trialsFolder } from '../../home/landing-files';
import { freezeStacks, stacksOf } from '../tasks/stacks';

const hasSettings = (folder: string): boolean => existsSync(join(folder, 'layby.yaml'));

/**
 * The settings in the base's checkout, as for `task add`, or else in its commit `tip`; undefined if neither has any.
 * The task takes over their stacks.
 */
export async function takeBaseSettings(
  task: StepInput['task'],
  env: Env,
  tip: string,
): Promise<RepoSettings | undefined> {
  const use = await findBranchUse(task.git_dir, env, task.base);
  const checkout = use && !use.busyWith && hasSettings(use.checkout) ? use.checkout : undefined;
  const folder = checkout ?? trialsFolder(task.id, 'settings');
  if (!checkout) await exportFiles(task.git_dir, env, tip, ['layby.yaml'], folder);
  if (!hasSettings(folder)) return undefined;
  const config = readRepoConfig(folder);
  freezeStacks(task.id, stacksOf(checkout ?? task.repo, env, config));
  return repoSettingsOf(config);
}
