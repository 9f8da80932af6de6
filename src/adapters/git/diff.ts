import { resolve } from 'node:path';
import type { Env } from '../../domain/process';
import { git, inBatches, outputOf, runGit, tryGit, withScratchIndex } from './git';

/** The first `bytes` of the diff of a range of commits, or of a worktree against one commit. */
export const readDiff = async (cwd: string, env: Env, range: string[], bytes: number): Promise<string> => {
  const result = await runGit(cwd, env, ['diff', '--no-ext-diff', '--no-color', ...range, '--'], { firstBytes: bytes });
  outputOf(result, 'git diff');
  return result.stdout;
};

/**
 * Gives `read` an environment in which a diff has the untracked files, and not the edits to `hidden`. Git is told of
 * them in a copy of the index.
 */
export async function withUntrackedFiles<T>(
  worktree: string,
  env: Env,
  hidden: string[],
  read: (env: Env) => Promise<T>,
): Promise<T> {
  const index = resolve(worktree, await git(worktree, env, 'rev-parse', '--git-path', 'index'));
  const addAndRead = async (scratchEnv: Env): Promise<T> => {
    for (const some of inBatches(hidden))
      await tryGit(worktree, scratchEnv, 'update-index', '--assume-unchanged', '--', ...some);
    await tryGit(worktree, scratchEnv, 'add', '--intent-to-add', '--ignore-errors', '.');
    return read(scratchEnv);
  };
  return withScratchIndex(env, addAndRead, index);
}
