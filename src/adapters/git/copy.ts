import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import { isBlank, isTruncated } from '../../system/blank-files';
import { extendExcludes } from './excludes';
import { gitPaths } from './git';

async function listCopies(repo: string, env: Env, patterns: string[]): Promise<string[]> {
  const specs = patterns.flatMap((pattern) => [`:(glob)${pattern}`, `:(glob)${pattern.replace(/\/$/, '')}/**`]);
  return gitPaths(repo, env, 'ls-files', '--others', '-z', '--', ...specs);
}

const copy = (repo: string, worktree: string, file: string): void =>
  cpSync(join(repo, file), join(worktree, file), { recursive: true, dereference: true });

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
  const files = await listCopies(repo, env, patterns);
  await extendExcludes(repo, env, files, excludes);
  for (const file of files) copy(repo, worktree, file);
}

/** Rewrites `excludes` if it is damaged, or secrets would be committed, and copies blank files again. */
export async function repairCopies(
  repo: string,
  env: Env,
  patterns: string[],
  worktree: string,
  excludes: string,
  checkFiles: boolean,
): Promise<void> {
  const damaged = !existsSync(excludes) || isTruncated(excludes);
  // The source checkout may have been another task's worktree, since removed.
  if (!damaged && !(checkFiles && existsSync(join(repo, '.git')))) return;
  const files = await listCopies(repo, env, patterns);
  if (damaged) await extendExcludes(repo, env, files, excludes);
  for (const file of files) if (isBlank(join(worktree, file))) copy(repo, worktree, file);
}
