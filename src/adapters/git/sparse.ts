import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Env } from '../../domain/process';
import { isAbsent, listChanges } from './changes';
import { excludePattern } from './excludes';
import { git, inBatches, isConfigOn } from './git';
import { adminDirOf } from './worktree';

/** Widens a sparse checkout to all that differs from `base`, which git would otherwise leave out or remove. */
export async function showChangedPaths(checkout: string, env: Env, base: string): Promise<void> {
  if (!existsSync(join(adminDirOf(checkout), 'info/sparse-checkout'))) return;
  if (!(await isConfigOn(checkout, env, 'core.sparseCheckout'))) return;
  const changed = (await listChanges(checkout, env, 'diff-tree', base, 'HEAD')).filter(({ after }) => !isAbsent(after));
  const isCone = await isConfigOn(checkout, env, 'core.sparseCheckoutCone');
  const wanted = new Set(changed.map(({ path }) => (isCone ? dirname(path) : excludePattern(path))));
  wanted.delete('.');
  for (const some of inBatches([...wanted])) await git(checkout, env, 'sparse-checkout', 'add', '--', ...some);
}
