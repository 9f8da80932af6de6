import type { Env } from '../../domain/process';
import { gitPaths, gitSucceeds, outputOf, tryGit, withIdentity } from './git';

export const isAncestor = (cwd: string, env: Env, older: string, newer: string): Promise<boolean> =>
  gitSucceeds(cwd, env, 'merge-base', '--is-ancestor', older, newer);

export const isMerging = (worktree: string, env: Env): Promise<boolean> =>
  gitSucceeds(worktree, env, 'rev-parse', '-q', '--verify', 'MERGE_HEAD');

export const conflictedFiles = (worktree: string, env: Env): Promise<string[]> =>
  gitPaths(worktree, env, 'diff', '--name-only', '-z', '--diff-filter=U');

/** Returns git's output if the merge failed. A merge with conflicts is left in progress. */
export async function tryMerge(worktree: string, env: Env, ...args: string[]): Promise<string | undefined> {
  const { code, stdout, stderr } = await tryGit(
    worktree,
    await withIdentity(worktree, env),
    'merge',
    '-q',
    '--no-edit',
    ...args,
  );
  return code === 0 ? undefined : `${stdout}${stderr}`.trim();
}

/** Commits a merge that is in progress and has no conflicts left. */
export async function concludeMerge(worktree: string, env: Env): Promise<void> {
  if (!(await isMerging(worktree, env)) || (await conflictedFiles(worktree, env)).length > 0) return;
  outputOf(
    await tryGit(worktree, await withIdentity(worktree, env), 'commit', '-q', '--no-edit'),
    'Concluding a merge',
  );
}
