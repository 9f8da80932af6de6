// What differs between trees, the index and a worktree.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import { git, gitPaths, gitWithInput, withScratchIndex } from './git';

export const SUBMODULE_MODE = '160000';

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
    await git(cwd, scratch, '-c', 'core.sparseCheckout=false', 'read-tree', tree);
    const entries = changes.map(({ path, before }) => `${before}\t${path}\0`).join('');
    await gitWithInput(cwd, scratch, entries, 'update-index', '-z', '--index-info');
    return git(cwd, scratch, 'write-tree');
  });

export interface WorktreeStatus {
  /** Tracked paths that differ from HEAD. */
  changed: string[];
  /** A repository inside the worktree is listed as its folder, with a slash. */
  untracked: string[];
  /** Submodules with uncommitted files, and those that are at another commit than the index has. */
  dirtySubmodules: string[];
  movedSubmodules: string[];
}

export async function readStatus(worktree: string, env: Env, untracked: 'all' | 'no' = 'all'): Promise<WorktreeStatus> {
  // The options are spelt out, because a user's settings can hide what they show.
  const flags = ['--porcelain=v2', '-z', '--no-renames', '--ignore-submodules=none', `--untracked-files=${untracked}`];
  const status: WorktreeStatus = { changed: [], untracked: [], dirtySubmodules: [], movedSubmodules: [] };
  for (const line of await gitPaths(worktree, env, 'status', ...flags)) {
    const [kind, , submodule = ''] = line.split(' ');
    const pathField = { '?': 1, '1': 8, u: 10 }[kind ?? ''];
    if (pathField === undefined) continue;
    const path = line.split(' ').slice(pathField).join(' ');
    (kind === '?' ? status.untracked : status.changed).push(path);
    if (kind !== '?' && /^S.(M.|.U)$/.test(submodule)) status.dirtySubmodules.push(path);
    if (kind !== '?' && submodule.startsWith('SC')) status.movedSubmodules.push(path);
  }
  return status;
}

/** Clears the marks under which git passes over edits to files that are there. */
export async function revealHiddenEdits(worktree: string, env: Env): Promise<void> {
  const marked = (await gitPaths(worktree, env, 'ls-files', '-v', '-z')).filter((line) => /^[a-zS] /.test(line));
  const present = marked.map((line) => line.slice(2)).filter((path) => existsSync(join(worktree, path)));
  if (present.length === 0) return;
  for (const flag of ['--no-assume-unchanged', '--no-skip-worktree'])
    await gitWithInput(worktree, env, `${present.join('\0')}\0`, 'update-index', flag, '-z', '--stdin');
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
  await gitWithInput(worktree, env, pathspecs, '-c', 'core.sparseCheckout=false', 'add', ...flags);
}
