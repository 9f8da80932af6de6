import { resolve } from 'node:path';
import type { Env } from '../../domain/process';
import { git, outputOf, runGit, tryGit, withScratchIndex } from './git';

/** The first `bytes` of the diff of a range of commits, or of a worktree against one commit. */
export const readDiff = async (cwd: string, env: Env, range: string[], bytes: number): Promise<string> => {
  const result = await runGit(cwd, env, ['diff', '--no-ext-diff', '--no-color', ...range, '--'], { firstBytes: bytes });
  outputOf(result, 'git diff');
  return result.stdout;
};

/** `readDiff` with a worktree's new files. Git compares only files in the index, and the real one is the agent's. */
export async function readWorktreeDiff(worktree: string, env: Env, base: string, bytes: number): Promise<string> {
  const index = resolve(worktree, await git(worktree, env, 'rev-parse', '--git-path', 'index'));
  const read = async (own: Env): Promise<string> => {
    await tryGit(worktree, own, 'add', '--intent-to-add', '--ignore-errors', '.');
    return readDiff(worktree, own, [base], bytes);
  };
  return withScratchIndex(env, read, index);
}
