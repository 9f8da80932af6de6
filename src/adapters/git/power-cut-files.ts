// Finds the files of a worktree that a power cut has emptied or reverted, and restores them.

import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import { isBlank } from '../../system/blank-files';
import { unlessInaccessible } from '../../system/files';
import { git, gitPaths, inBatches } from './git';

/** The time in which writes may have been lost. */
export interface Period {
  since: number;
  until: number;
}

async function gitInBatches(worktree: string, env: Env, args: string[], paths: string[]): Promise<string[]> {
  const lines: string[] = [];
  for (const batch of inBatches(paths))
    lines.push(...(await git(worktree, { ...env, GIT_LITERAL_PATHSPECS: '1' }, ...args, '--', ...batch)).split('\n'));
  return lines;
}

export async function listFiles(worktree: string, env: Env, ...flags: string[]): Promise<string[]> {
  return [...new Set(await gitPaths(worktree, env, 'ls-files', '-z', '--exclude-standard', ...flags))];
}

const statsOf = (path: string): Stats | undefined => unlessInaccessible(() => lstatSync(path));

/** The files at or below these paths that changed in `period` and are blank. */
export function blankFiles(worktree: string, paths: string[], period: Period): string[] {
  return paths.flatMap((path) => {
    const full = join(worktree, path);
    const stats = statsOf(full);
    if (!stats?.isDirectory())
      return stats && stats.ctimeMs >= period.since && stats.ctimeMs <= period.until && isBlank(full) ? [path] : [];
    // Git lists a submodule as one path, and its own files are not for this repository to restore.
    if (!path.endsWith('/')) return [];
    const entries = unlessInaccessible(() => readdirSync(full, { withFileTypes: true })) ?? [];
    const children = entries.map((entry) => `${path}${entry.name}${entry.isDirectory() ? '/' : ''}`);
    return blankFiles(worktree, children, period);
  });
}

const ABSENT = 'absent';
const RAW = ['--raw', '-z', '--no-renames', '--no-abbrev'];

/** For each file that has been staged or committed since `commit`, the contents that it had before. */
async function earlierVersions(worktree: string, env: Env, commit: string): Promise<Map<string, string[]>> {
  const history = ['log', '--format=', '--first-parent', '-m', '--no-show-signature', ...RAW, `${commit}..HEAD`, '--'];
  const changes = [
    await git(worktree, env, ...history),
    await git(worktree, env, 'diff-index', '--cached', ...RAW, 'HEAD', '--'),
  ].join('');
  const versions = new Map<string, string[]>();
  for (const [, blob = '', path = ''] of changes.matchAll(/:\d+ \d+ (\w+) \w+ [^U]\0([^\0]+)\0/g))
    versions.set(path, [...(versions.get(path) ?? []), /^0+$/.test(blob) ? ABSENT : blob]);
  return versions;
}

/**
 * The `paths` whose content predates a change that git has recorded. The repository may be on another disk, or its
 * writes may have reached the disk first. Restoring them loses nothing, since their content is in the history.
 */
export async function revertedFiles(worktree: string, env: Env, paths: string[], commit: string): Promise<string[]> {
  const versions = await earlierVersions(worktree, env, commit);
  const changed = paths.filter((path) => versions.has(path));
  const files = changed.filter((path) => statsOf(join(worktree, path))?.isFile());
  const hashes = await gitInBatches(worktree, env, ['hash-object'], files);
  const hashOf = new Map(files.map((path, index) => [path, hashes[index]]));
  return changed.filter((path) =>
    versions.get(path)?.includes(statsOf(join(worktree, path)) ? (hashOf.get(path) ?? '') : ABSENT),
  );
}

/** Restores tracked files from the index; a file with conflicts gets its markers again. */
export const restoreFiles = (worktree: string, env: Env, paths: string[]): Promise<unknown> =>
  gitInBatches(worktree, env, ['checkout', '-q', '--merge'], paths);
