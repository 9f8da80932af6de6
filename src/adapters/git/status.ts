// What a worktree holds that its commit does not.

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import { unlessInaccessible } from '../../system/files';
import { SUBMODULE_MODE } from './changes';
import { git, gitPaths, inBatches } from './git';

export interface WorktreeStatus {
  /** Tracked paths that differ from HEAD. */
  changed: string[];
  /** Files that git calls changed though they are as committed, which was before `.gitattributes` converted them. */
  unconverted: string[];
  /** A repository inside the worktree is listed as its folder, with a slash. */
  untracked: string[];
  /** Submodules with uncommitted files, those at another commit than the index has, and those with no files at all. */
  dirtySubmodules: string[];
  movedSubmodules: string[];
  emptySubmodules: string[];
}

export const isCheckedOut = (submodule: string): boolean => existsSync(join(submodule, '.git'));

/** Git never looks into the folder of a submodule that is not checked out. */
async function unseenSubmodules(worktree: string, env: Env): Promise<string[]> {
  const entries = await gitPaths(worktree, env, 'ls-files', '--stage', '-z');
  return entries
    .filter((entry) => entry.startsWith(SUBMODULE_MODE))
    .map((entry) => entry.slice(entry.indexOf('\t') + 1))
    .filter((path) => !isCheckedOut(join(worktree, path)));
}

/** The files whose bytes are those of the object that `objects` gives for them. */
async function withSameBytes(worktree: string, env: Env, objects: Map<string, string>): Promise<string[]> {
  const same: string[] = [];
  for (const some of inBatches([...objects.keys()].filter((path) => existsSync(join(worktree, path))))) {
    const hashes = (await git(worktree, env, 'hash-object', '--no-filters', '--', ...some)).split('\n');
    same.push(...some.filter((path, index) => hashes[index] === objects.get(path)));
  }
  return same;
}

export async function readStatus(worktree: string, env: Env, untracked: 'all' | 'no' = 'all'): Promise<WorktreeStatus> {
  // The options are spelt out, because a user's settings can hide what they show.
  const flags = ['--porcelain=v2', '-z', '--no-renames', '--ignore-submodules=none', `--untracked-files=${untracked}`];
  const [lines, unseen] = await Promise.all([
    gitPaths(worktree, env, 'status', ...flags),
    untracked === 'all' ? unseenSubmodules(worktree, env) : [],
  ]);
  const status: WorktreeStatus = {
    changed: [],
    unconverted: [],
    untracked: [],
    dirtySubmodules: [],
    movedSubmodules: [],
    emptySubmodules: [],
  };
  const edited = new Map<string, string>();
  for (const line of lines) {
    const fields = line.split(' ');
    const [kind, change, submodule = '', , indexMode = '', mode, , object = ''] = fields;
    const pathField = { '?': 1, '1': 8, u: 10 }[kind ?? ''];
    if (pathField === undefined) continue;
    const path = fields.slice(pathField).join(' ');
    (kind === '?' ? status.untracked : status.changed).push(path);
    if (kind === '1' && change === '.M' && indexMode.startsWith('100') && mode === indexMode) edited.set(path, object);
    if (kind !== '?' && /^S.(M.|.U)$/.test(submodule)) status.dirtySubmodules.push(path);
    if (kind !== '?' && submodule.startsWith('SC')) status.movedSubmodules.push(path);
  }
  for (const path of unseen) {
    const names = unlessInaccessible(() => readdirSync(join(worktree, path)));
    if (names?.length === 0) status.emptySubmodules.push(path);
    else if (names) for (const list of [status.changed, status.dirtySubmodules]) list.push(path);
  }
  const unconverted = new Set(await withSameBytes(worktree, env, edited));
  return { ...status, changed: status.changed.filter((path) => !unconverted.has(path)), unconverted: [...unconverted] };
}
