// Merges that touch no worktree and move no branch.

import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { writeCommit } from './commit';
import { git, outputOf, tryGit, withIdentity } from './git';

/** A branch's own work: the difference between these two commits. */
export interface Work {
  head: string;
  base_commit: string;
}

export interface MergedTree {
  tree: string;
  /** Absent if the merge is clean. Some conflicts name no file. */
  conflicts?: string[];
}

const USAGE_ERROR = 129;

export const treeOf = (cwd: string, env: Env, commit: string): Promise<string> =>
  git(cwd, env, 'rev-parse', `${commit}^{tree}`);

/** Git takes the merge rules of `.gitattributes` from the checkout at `cwd`. */
export async function mergeTrees(cwd: string, env: Env, ours: string, theirs: string): Promise<MergedTree> {
  const result = await tryGit(
    cwd,
    env,
    'merge-tree',
    '--write-tree',
    '--name-only',
    '--no-messages',
    '-z',
    ours,
    theirs,
  );
  if (result.code === USAGE_ERROR) throw new LaybyError('not_allowed', 'Landing needs git 2.38 or later.');
  const [tree = '', ...conflicts] = result.stdout.split('\0').filter(Boolean);
  if (result.code === 1 && tree) return { tree, conflicts };
  outputOf(result, 'git merge-tree');
  return { tree };
}

/**
 * What to merge with `work` so that only its own changes count. That is `tip`, unless the work started from commits
 * that `tip` lacks: they were squashed, rewritten or dropped. Then it is a commit with the files of `tip`, which claims
 * those commits as merged.
 */
export async function counterpartOf(cwd: string, env: Env, tip: string, { base_commit }: Work): Promise<string> {
  if (!(await git(cwd, env, 'rev-list', '--no-merges', '--max-count=1', base_commit, `^${tip}`, '--'))) return tip;
  const commit = { tree: await treeOf(cwd, env, tip), parents: [tip, base_commit], message: 'Merge the base\n' };
  return writeCommit(cwd, await withIdentity(cwd, env), commit);
}

/** `tip` with the work's own changes. `fitsHistory`: a merge commit would bring in no commits but the work's own. */
export async function mergeWork(
  cwd: string,
  env: Env,
  tip: string,
  work: Work,
): Promise<MergedTree & { fitsHistory: boolean }> {
  const ours = await counterpartOf(cwd, env, tip, work);
  return { ...(await mergeTrees(cwd, env, ours, work.head)), fitsHistory: ours === tip };
}
