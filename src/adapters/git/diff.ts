import { resolve } from 'node:path';
import type { Env } from '../../domain/process';
import { git, outputOf, runGit, tryGit, withScratchIndex } from './git';

/** The first `bytes` of the diff of a range of commits, or of a worktree against one commit. */
export const readDiff = async (cwd: string, env: Env, range: string[], bytes: number): Promise<string> => {
  const result = await runGit(cwd, env, ['diff', '--no-ext-diff', '--no-color', ...range, '--'], { firstBytes: bytes });
  outputOf(result, 'git diff');
  return result.stdout;
};

/** `readDiff` including untracked files. Git diffs only indexed files, so they go in a copy of the agent's index. */
export async function readWorktreeDiff(worktree: string, env: Env, base: string, bytes: number): Promise<string> {
  const index = resolve(worktree, await git(worktree, env, 'rev-parse', '--git-path', 'index'));
  const read = async (scratchEnv: Env): Promise<string> => {
    await tryGit(worktree, scratchEnv, 'add', '--intent-to-add', '--ignore-errors', '.');
    return readDiff(worktree, scratchEnv, [base], bytes);
  };
  return withScratchIndex(env, read, index);
}
