// The repository's files as they were before the task, which its developer cannot have changed.

import { dirname } from 'node:path';
import { gitPaths, outputOf, runGit } from '../../git/git';
import type { RunRequest } from '../runtime';

/** A text file of the base commit, through any symbolic link; undefined if there is none. */
export async function readBaseFile({ cwd, env, baseCommit }: RunRequest, path: string): Promise<string | undefined> {
  const input = `${baseCommit}:${path}\n`;
  const output = outputOf(
    await runGit(cwd, env, ['cat-file', '--batch', '--follow-symlinks'], { input }),
    'git cat-file',
  );
  const text = /^\w+ blob \d+\n(.*)/s.exec(output)?.[1];
  return text?.includes('\0') ? undefined : text;
}

export const listBaseFiles = ({ cwd, env, baseCommit }: RunRequest): Promise<string[]> =>
  gitPaths(cwd, env, 'ls-tree', '-r', '-z', '--name-only', baseCommit);

/** The root, and each folder above a file that the task has changed, outermost first. */
export async function foldersOfChanges({ cwd, env, baseCommit }: RunRequest): Promise<string[]> {
  const folders = new Set(['.']);
  for (const path of await gitPaths(cwd, env, 'diff-tree', '-r', '-z', '--name-only', baseCommit, 'HEAD'))
    for (let folder = dirname(path); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
  return ['.', ...[...folders].slice(1).sort()];
}
