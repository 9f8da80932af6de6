import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The root of the git worktree that holds `dir`, found without starting git. */
export function worktreeOf(dir: string): string | undefined {
  const git = join(dir, '.git');
  // A sandbox can leave an empty .git folder behind, which git also ignores.
  if (existsSync(join(git, 'HEAD')) || (existsSync(git) && statSync(git).isFile())) return dir;
  return dirname(dir) === dir ? undefined : worktreeOf(dirname(dir));
}
