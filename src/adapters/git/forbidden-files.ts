// Finds what no commit may add. The rules are in src/domain/task/forbidden-files.ts.

import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import type { LeftOut } from '../../domain/task/forbidden-files';
import { CREDENTIAL_PATTERNS, forbiddenByNameOrSize, markedDependencyFolders } from '../../domain/task/forbidden-files';
import { unlessInaccessible } from '../../system/files';
import type { TreeChange } from './changes';
import { isAbsent, listChanges, objectOf, SUBMODULE_MODE } from './changes';
import { gitAnswer, gitWithInput, inBatches, outputOf, tryGit } from './git';

/** The size of each object that exists, by the name that it was asked for. */
async function sizesOf(cwd: string, env: Env, names: string[]): Promise<Map<string, number>> {
  const asked = [...new Set(names)].filter((name) => !name.includes('\n'));
  if (asked.length === 0) return new Map();
  const answers = await gitWithInput(cwd, env, `${asked.join('\n')}\n`, 'cat-file', '--batch-check=%(objectsize)');
  const sizes = answers.split('\n').map((answer, index) => [asked[index] as string, Number(answer)] as const);
  return new Map(sizes.filter(([, size]) => !Number.isNaN(size)));
}

/** The paths that the base does not track. A folder counts as tracked if any file in it is. */
async function newPaths(cwd: string, env: Env, base: string, paths: string[]): Promise<Set<string>> {
  const tracked = await sizesOf(
    cwd,
    env,
    paths.map((path) => `${base}:${path}`),
  );
  return new Set(paths.filter((path) => !tracked.has(`${base}:${path}`)));
}

/** By object, the paths of the files that a diff deletes. They may only have moved. */
async function deletedFiles(cwd: string, env: Env, command: string, ...args: string[]): Promise<Map<string, string>> {
  const deleted = await listChanges(cwd, env, command, '--diff-filter=D', ...args);
  return new Map(deleted.map(({ before, path }) => [objectOf(before), path]));
}

async function pathsWithCredentials(cwd: string, env: Env, tree: string, paths: string[]): Promise<string[]> {
  const patterns = CREDENTIAL_PATTERNS.flatMap((pattern) => ['-e', pattern]);
  const found: string[] = [];
  for (const some of inBatches(paths)) {
    const search = ['--literal-pathspecs', 'grep', '--no-color', '-lzIE', ...patterns, tree, '--', ...some];
    const result = await tryGit(cwd, { ...env, LC_ALL: 'C' }, ...search);
    // A search that failed has not shown that there is none.
    if (result.code !== 1) found.push(...outputOf(result, 'git grep').split('\0').filter(Boolean));
  }
  return found.map((name) => name.slice(tree.length + 1));
}

/**
 * Of the changes that lead to `tree`, the files that are forbidden. A file in LFS is only a small pointer here.
 * `provided` knows the files that layby itself has put in the worktree.
 */
export async function forbiddenInTree(
  cwd: string,
  env: Env,
  { base, tree, changes }: { base: string; tree: string; changes: TreeChange[] },
  provided: (path: string) => LeftOut | undefined,
): Promise<Map<string, LeftOut>> {
  const files = changes.filter(({ after }) => !isAbsent(after) && !after.startsWith(SUBMODULE_MODE));
  const objects = new Map(files.map(({ path, after }) => [path, objectOf(after)]));
  const paths = [...objects.keys()];
  const [sizes, marked] = [await sizesOf(cwd, env, [...objects.values()]), markedDependencyFolders(paths)];
  const verdicts = new Map<string, LeftOut>();
  for (const [path, object] of objects) {
    const verdict = forbiddenByNameOrSize(path, sizes.get(object) ?? 0, marked) ?? provided(path);
    if (verdict) verdicts.set(path, verdict);
  }
  const unjudged = paths.filter((path) => !verdicts.has(path));
  for (const path of await pathsWithCredentials(cwd, env, tree, unjudged))
    verdicts.set(path, { path, why: 'credential' });
  if (verdicts.size === 0) return verdicts;

  const [added, deleted] = await Promise.all([
    newPaths(
      cwd,
      env,
      base,
      [...verdicts.values()].map(({ path }) => path),
    ),
    deletedFiles(cwd, env, 'diff-tree', base, tree),
  ]);
  // A move adds nothing to the history, unless the new name is what is wrong.
  const isMoved = (path: string): boolean => {
    const from = deleted.get(objects.get(path) ?? '');
    return from !== undefined && (!forbiddenByNameOrSize(path, 0) || forbiddenByNameOrSize(from, 0) !== undefined);
  };
  return new Map([...verdicts].filter(([path, verdict]) => added.has(verdict.path) && !isMoved(path)));
}

/** The untracked files that are forbidden at a glance. Staging them would only fill the repository. */
export async function forbiddenInWorktree(
  worktree: string,
  env: Env,
  base: string,
  untracked: string[],
): Promise<LeftOut[]> {
  const sizeOf = (path: string): number => unlessInaccessible(() => lstatSync(join(worktree, path)).size) ?? 0;
  const marked = markedDependencyFolders(untracked);
  const verdicts = untracked.flatMap((path): LeftOut[] => {
    const verdict = forbiddenByNameOrSize(path, sizeOf(path), marked);
    if (verdict) return [verdict];
    return path.endsWith('/') ? [{ path: path.slice(0, -1), why: 'repository' }] : [];
  });
  if (verdicts.length === 0) return [];
  const byPath = new Map(verdicts.map((verdict) => [verdict.path, verdict]));
  const deleted = await deletedFiles(worktree, env, 'diff-index', base);
  const deletedSizes = new Set((await sizesOf(worktree, env, [...deleted.keys()])).values());
  const forbidden: LeftOut[] = [];
  for (const path of await newPaths(worktree, env, base, [...byPath.keys()])) {
    const verdict = byPath.get(path) as LeftOut;
    // It may have been moved, which shows once it is staged.
    if (['large', 'credential'].includes(verdict.why) && deletedSizes.has(sizeOf(path))) continue;
    const filter = verdict.why === 'large' ? await gitAnswer(worktree, env, 'check-attr', 'filter', '--', path) : '';
    if (!filter?.endsWith(': lfs')) forbidden.push(verdict);
  }
  return forbidden;
}
