// Whether a branch's work is in its base, be it merged, rebased or squashed.

import type { Env } from '../../domain/process';
import { resolveCommit } from './checkout';
import { git, gitAnswer, gitWithInput } from './git';
import { mergeTrees, treeOf, type Work } from './merge-tree';

const RAW = ['-r', '--raw', '-z', '--no-renames', '--ignore-submodules=none'];
// A squash is among the first commits that touch the work's files.
const [COMMITS_TRIED, FILES_FOLLOWED] = [20, 200];

const lines = (texts: string[]): string => texts.map((text) => `${text}\n`).join('');

/** Reads a raw diff of several commits: for each, in order, the files that it changes. */
function filesByCommit(output: string): string[][] {
  const commits: string[][] = [];
  for (const [, path] of output.matchAll(/:[^\0]+\0([^\0]+)\0|\w+\0/g))
    if (path === undefined) commits.push([]);
    else commits.at(-1)?.push(path);
  return commits;
}

/** Those of `works` whose commits the repository still has. */
export async function stillStored<T extends Work>(cwd: string, env: Env, works: T[]): Promise<T[]> {
  const names = lines(works.flatMap(({ head, base_commit }) => [head, base_commit]));
  const found = new Set((await gitWithInput(cwd, env, names, 'cat-file', '--batch-check=%(objectname)')).split('\n'));
  return works.filter(({ head, base_commit }) => found.has(head) && found.has(base_commit));
}

/** For each of `works`, the files that it changes. */
export async function changedFiles(cwd: string, env: Env, works: Work[]): Promise<string[][]> {
  const pairs = lines(works.map(({ head, base_commit }) => `${head} ${base_commit}`));
  return filesByCommit(await gitWithInput(cwd, env, pairs, 'diff-tree', '--stdin', '--always', ...RAW));
}

/** The files that have changed on the way to `tip` since the oldest of the works began. */
async function filesChangedSince(cwd: string, env: Env, tip: string, works: Work[]): Promise<Set<string>> {
  const oldest = await gitAnswer(cwd, env, 'merge-base', '--octopus', ...new Set(works.map((w) => w.base_commit)));
  const commits = await git(cwd, env, 'rev-list', '--first-parent', tip, ...(oldest ? [`^${oldest}`] : []), '--');
  const diff = await gitWithInput(
    cwd,
    env,
    `${commits}\n`,
    'diff-tree',
    '--stdin',
    '--diff-merges=first-parent',
    ...RAW,
  );
  return new Set(filesByCommit(diff).flat());
}

/** The first commit of the base to which merging the work would add nothing. Later ones may change the same lines. */
async function findSquash(
  cwd: string,
  env: Env,
  tip: string,
  work: Work,
  files: string[],
): Promise<string | undefined> {
  const range = ['--first-parent', '--reverse', tip, `^${work.base_commit}`, '--', ...files.slice(0, FILES_FOLLOWED)];
  const touching = (await git(cwd, env, '--literal-pathspecs', 'rev-list', ...range)).split('\n').filter(Boolean);
  for (const commit of new Set([...touching.slice(0, COMMITS_TRIED), tip])) {
    const merged = await mergeTrees(cwd, env, commit, work.head).catch(() => undefined);
    if (merged && !merged.conflicts && merged.tree === (await treeOf(cwd, env, commit))) return commit;
  }
  return undefined;
}

/**
 * For each of `works` that `tip` has, the commit that has it. Work that changes no file is not among them. Most cost
 * no git process of their own, since `status` asks this of every finished task.
 */
export async function findMerged(cwd: string, env: Env, tip: string, works: Work[]): Promise<Map<Work, string>> {
  const merged = new Map<Work, string>();
  if (works.length === 0) return merged;
  const revisions = lines([...works.map(({ head }) => head), `^${tip}`]);
  const [files, listed, changed] = await Promise.all([
    changedFiles(cwd, env, works),
    gitWithInput(cwd, env, revisions, 'rev-list', '--stdin'),
    filesChangedSince(cwd, env, tip, works),
  ]);
  const unmerged = new Set(listed.split('\n'));
  for (const [index, work] of works.entries()) {
    const own = files[index] ?? [];
    if (own.length === 0) continue;
    const commit = unmerged.has(work.head)
      ? own.every((path) => changed.has(path)) && (await findSquash(cwd, env, tip, work, own))
      : work.head;
    if (commit) merged.set(work, commit);
  }
  return merged;
}

/** Whether the revision `base` has all the changes of the commit `head`. */
export async function mergedInto(cwd: string, env: Env, head: string, base: string): Promise<boolean> {
  const tip = await resolveCommit(cwd, env, base);
  const fork = tip && (await gitAnswer(cwd, env, 'merge-base', tip, head));
  if (!tip || !fork) return false;
  return fork === head || (await findMerged(cwd, env, tip, [{ head, base_commit: fork }])).size > 0;
}
