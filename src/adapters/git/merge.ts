import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import { readText } from '../../system/files';
import { gitAnswer, gitPaths, gitSucceeds, inBatches, outputOf, tryGit, withIdentity } from './git';
import { adminDirOf } from './worktree';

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

export const isRebasing = (worktree: string): boolean =>
  ['rebase-merge', 'rebase-apply'].some((name) => existsSync(join(adminDirOf(worktree), name)));

/** The commits that are being merged in. `MERGE_HEAD` is a plain file in every kind of repository. */
export const mergeHeads = (worktree: string): string[] =>
  readText(join(adminDirOf(worktree), 'MERGE_HEAD'))?.match(/^[0-9a-f]{40,}/gm) ?? [];

export const mergeSubject = (worktree: string): string =>
  readText(join(adminDirOf(worktree), 'MERGE_MSG'))?.split('\n')[0] || 'Merge';

export async function filesWithConflictMarkers(worktree: string, env: Env): Promise<string[]> {
  const found: string[] = [];
  for (const some of inBatches(await conflictedFiles(worktree, env))) {
    const search = ['--literal-pathspecs', 'grep', '-lz', '--no-color', '-E', '^(<{7}|>{7}) ', '--', ...some];
    found.push(...((await gitAnswer(worktree, env, ...search)) ?? '').split('\0').filter(Boolean));
  }
  return [...new Set(found)];
}
