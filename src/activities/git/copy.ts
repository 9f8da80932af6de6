import { cpSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../home/environments';
import { extendExcludes } from './excludes';
import { git } from './git';

/**
 * Copies the untracked files that match `patterns` from the user's checkout into a worktree, and lists them in
 * `excludes`, beside the user's own global list. They are usually secrets, and not always in a .gitignore.
 */
export async function copyUntracked(
  repo: string,
  env: Env,
  patterns: string[],
  worktree: string,
  excludes: string,
): Promise<void> {
  const specs = patterns.flatMap((pattern) => [`:(glob)${pattern}`, `:(glob)${pattern.replace(/\/$/, '')}/**`]);
  const files = (await git(repo, env, 'ls-files', '--others', '-z', '--', ...specs)).split('\0').filter(Boolean);
  await extendExcludes(repo, env, files, excludes);
  for (const file of files) cpSync(join(repo, file), join(worktree, file), { recursive: true, dereference: true });
}
