// What differs between trees, the index and a worktree.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import { git, gitPaths, gitWithInput, withScratchIndex } from './git';

export const SUBMODULE_MODE = '160000';
const AS_IF_NOT_SPARSE = ['-c', 'core.sparseCheckout=false'];

/** A path's mode and object, as in `100644 3fa9…`. Both are zeros where the path is absent. */
export type TreeEntry = string;

export interface TreeChange {
  path: string;
  before: TreeEntry;
  after: TreeEntry;
}

export const isAbsent = (entry: TreeEntry): boolean => entry.startsWith('000000');
export const objectOf = (entry: TreeEntry): string => entry.slice(entry.indexOf(' ') + 1);

/** Runs `diff-tree` or `diff-index`. */
export async function listChanges(cwd: string, env: Env, command: string, ...args: string[]): Promise<TreeChange[]> {
  const flags = ['-r', '--raw', '-z', '--no-renames', '--no-abbrev', '--ignore-submodules=none'];
  const output = await git(cwd, env, command, ...flags, ...args, '--');
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, oldMode, newMode, oldObject, newObject, path = '']) => ({
      path,
      before: `${oldMode} ${oldObject}`,
      after: `${newMode} ${newObject}`,
    }),
  );
}

/** `tree`, with these changes taken back. */
export const revertInTree = (cwd: string, env: Env, tree: string, changes: TreeChange[]): Promise<string> =>
  withScratchIndex(env, async (scratch) => {
    await git(cwd, scratch, ...AS_IF_NOT_SPARSE, 'read-tree', tree);
    const entries = changes.map(({ path, before }) => `${before}\t${path}\0`).join('');
    await gitWithInput(cwd, scratch, entries, 'update-index', '-z', '--index-info');
    return git(cwd, scratch, 'write-tree');
  });

/** Clears the marks under which git passes over edits to files that are there. */
export async function revealHiddenEdits(worktree: string, env: Env): Promise<void> {
  // In a sparse checkout, git would list a file that is there as unmarked, and leave the mark in the index.
  const marked = (await gitPaths(worktree, env, ...AS_IF_NOT_SPARSE, 'ls-files', '-v', '-z')).filter((line) =>
    /^[a-zS] /.test(line),
  );
  const present = marked.map((line) => line.slice(2)).filter((path) => existsSync(join(worktree, path)));
  if (present.length === 0) return;
  for (const flag of ['--no-assume-unchanged', '--no-skip-worktree'])
    await gitWithInput(
      worktree,
      env,
      `${present.join('\0')}\0`,
      ...AS_IF_NOT_SPARSE,
      'update-index',
      flag,
      '-z',
      '--stdin',
    );
}

/** Stages every change but those below `except`, outside a sparse checkout's cone too. */
export async function stageChanges(
  worktree: string,
  env: Env,
  which: '--all' | '--update',
  except: string[] = [],
): Promise<void> {
  const pathspecs = ['.', ...except.map((path) => `:(exclude,literal)${path}`)].join('\0');
  const flags = [which, '--pathspec-from-file=-', '--pathspec-file-nul'];
  await gitWithInput(worktree, env, pathspecs, ...AS_IF_NOT_SPARSE, 'add', ...flags);
}
