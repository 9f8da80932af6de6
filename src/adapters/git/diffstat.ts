import type { Diffstat } from '../../domain/landing/review';
import type { Env } from '../../domain/process';
import { git } from './git';

const LISTED_FILES = 50;

/** Counts the changes of a range of commits, or of a worktree against one commit. A renamed file has its new name. */
export async function readDiffstat(
  cwd: string,
  env: Env,
  range: string[],
  listed: number = LISTED_FILES,
): Promise<Diffstat> {
  const output = await git(cwd, env, 'diff', '--numstat', '-z', '--no-ext-diff', ...range, '--');
  const changes = [...output.matchAll(/([\d-]+)\t([\d-]+)\t(?:\0[^\0]*\0)?([^\0]*)\0/g)].map(
    ([, insertions, deletions, path = '']) => ({
      path,
      insertions: Number(insertions) || 0,
      deletions: Number(deletions) || 0,
    }),
  );
  const sum = (key: 'insertions' | 'deletions'): number => changes.reduce((total, change) => total + change[key], 0);
  return {
    files: changes.length,
    insertions: sum('insertions'),
    deletions: sum('deletions'),
    changes: changes.slice(0, listed),
  };
}
