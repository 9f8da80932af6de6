// Finds what no commit may add. The rules are in src/domain/task/forbidden-files.ts.

import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import type { LeftOut } from '../../domain/task/forbidden-files';
import { CREDENTIAL_PATTERNS, dependencyFolderOf, forbiddenByNameOrSize } from '../../domain/task/forbidden-files';
import { unlessInaccessible } from '../../system/files';
import type { TreeChange } from './changes';
import { isAbsent, objectOf, SUBMODULE_MODE } from './changes';
import { gitAnswer, gitWithInput, inBatches } from './git';

/** The size of each object that exists, by the name that it was asked for. */
async function sizesOf(cwd: string, env: Env, names: string[]): Promise<Map<string, number>> {
  const asked = [...new Set(names)].filter((name) => !name.includes('\n'));
  if (asked.length === 0) return new Map();
  const answers = await gitWithInput(cwd, env, `${asked.join('\n')}\n`, 'cat-file', '--batch-check=%(objectsize)');
  const sizes = answers.split('\n').map((answer, index) => [asked[index] as string, Number(answer)] as const);
  return new Map(sizes.filter(([, size]) => !Number.isNaN(size)));
}

/** The paths that the base does not track. A dependency folder counts as tracked if any file in it is. */
async function newPaths(cwd: string, env: Env, base: string, paths: string[]): Promise<string[]> {
  const nameInBase = (path: string): string => `${base}:${dependencyFolderOf(path) ?? path}`;
  const tracked = await sizesOf(cwd, env, paths.map(nameInBase));
  return paths.filter((path) => !tracked.has(nameInBase(path)));
}

async function pathsWithCredentials(cwd: string, env: Env, tree: string, paths: string[]): Promise<string[]> {
  const patterns = CREDENTIAL_PATTERNS.flatMap((pattern) => ['-e', pattern]);
  const found: string[] = [];
  for (const some of inBatches(paths)) {
    const search = ['--literal-pathspecs', 'grep', '--no-color', '-lzIE', ...patterns, tree, '--', ...some];
    found.push(...((await gitAnswer(cwd, env, ...search)) ?? '').split('\0').filter(Boolean));
  }
  return found.map((name) => name.slice(tree.length + 1));
}

/** Of the changes that lead to `tree`, the files that are forbidden. A file in LFS is only a small pointer here. */
export async function forbiddenInTree(
  cwd: string,
  env: Env,
  base: string,
  tree: string,
  changes: TreeChange[],
): Promise<Map<string, LeftOut>> {
  const files = changes.filter(({ after }) => !isAbsent(after) && !after.startsWith(SUBMODULE_MODE));
  const objects = new Map(files.map(({ path, after }) => [path, objectOf(after)]));
  const [paths, sizes] = await Promise.all([
    newPaths(cwd, env, base, [...objects.keys()]),
    sizesOf(cwd, env, [...objects.values()]),
  ]);
  const forbidden = new Map<string, LeftOut>();
  for (const path of paths) {
    const verdict = forbiddenByNameOrSize(path, sizes.get(objects.get(path) ?? '') ?? 0);
    if (verdict) forbidden.set(path, verdict);
  }
  const unjudged = paths.filter((path) => !forbidden.has(path));
  for (const path of await pathsWithCredentials(cwd, env, tree, unjudged))
    forbidden.set(path, { path, why: 'credential' });
  return forbidden;
}

/** The untracked files that are forbidden at a glance. Staging them would only fill the repository. */
export async function forbiddenInWorktree(
  worktree: string,
  env: Env,
  base: string,
  untracked: string[],
): Promise<LeftOut[]> {
  const verdicts = untracked.flatMap((path): LeftOut[] => {
    const verdict = forbiddenByNameOrSize(path, unlessInaccessible(() => lstatSync(join(worktree, path)).size) ?? 0);
    if (verdict) return [verdict];
    return path.endsWith('/') ? [{ path: path.slice(0, -1), why: 'repository' }] : [];
  });
  const byPath = new Map(verdicts.map((verdict) => [verdict.path, verdict]));
  const forbidden: LeftOut[] = [];
  for (const path of await newPaths(worktree, env, base, [...byPath.keys()])) {
    const verdict = byPath.get(path) as LeftOut;
    const filter = verdict.why === 'large' ? await gitAnswer(worktree, env, 'check-attr', 'filter', '--', path) : '';
    if (!filter?.endsWith(': lfs')) forbidden.push(verdict);
  }
  return forbidden;
}
