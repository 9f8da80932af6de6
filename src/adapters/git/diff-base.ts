// The commit against which a branch's diff is its own work, whatever it has been rebased onto or merged with.

import type { Env } from '../../domain/process';
import { git, gitAnswer, tryGit } from './git';

export interface OthersWork {
  /** Revisions of which the branch may hold any part: where it started, and the base branch as it is now. */
  tips: string[];
  /** The commits of the tasks that it comes after. */
  after: string[];
}

// Fixed, so that the same parts always give the same commit.
const NOBODY: Env = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'layby'],
    [`GIT_${role}_EMAIL`, 'layby@localhost'],
    [`GIT_${role}_DATE`, '@0 +0000'],
  ]),
);

/** A rebase gives commits new names, so their patches are compared. */
async function holdsWorkOf(cwd: string, env: Env, heads: string[], commit: string): Promise<boolean> {
  for (const head of heads) {
    const { code, stdout } = await tryGit(cwd, env, 'cherry', head, commit);
    if (code === 0 && !/^\+/m.test(stdout)) return true;
  }
  return false;
}

/** A merge that is on no branch. Conflicts stay in it, so that a diff shows how they were resolved. */
async function combine(cwd: string, env: Env, first: string, second: string): Promise<string> {
  const [tree] = (await tryGit(cwd, env, 'merge-tree', '--write-tree', first, second)).stdout.split('\n');
  // Git before 2.38 cannot, and the diff then shows the second part too.
  if (!tree) return first;
  return git(cwd, { ...env, ...NOBODY }, 'commit-tree', '--no-gpg-sign', '-m', 'Base', '-p', first, '-p', second, tree);
}

/** After a rebase the branch has its own copies of the earlier work. From the last of those, a log is right too. */
async function commitWithSameFiles(
  cwd: string,
  env: Env,
  heads: string[],
  commit: string,
): Promise<string | undefined> {
  const [tree, log] = await Promise.all([
    git(cwd, env, 'rev-parse', `${commit}^{tree}`),
    git(cwd, env, 'rev-list', '--boundary', '--format=%T %H', ...heads, `^${commit}`, '--'),
  ]);
  return log
    .split('\n')
    .findLast((line) => line.startsWith(`${tree} `))
    ?.split(' ')[1];
}

/**
 * `heads` is the branch, and the other side of a merge that is under way. Undefined if they share no history with the
 * others' work. A commit that had to be made is kept from `git gc` by the ref `keepAs`.
 */
export async function findDiffBase(
  cwd: string,
  env: Env,
  heads: string[],
  { tips, after }: OthersWork,
  keepAs?: string,
): Promise<string | undefined> {
  const forks = await Promise.all([...new Set(tips)].map((tip) => gitAnswer(cwd, env, 'merge-base', tip, ...heads)));
  const parts = new Set(forks.flatMap((fork) => fork ?? []));
  for (const commit of after) if (await holdsWorkOf(cwd, env, heads, commit)) parts.add(commit);
  if (parts.size < 2) return [...parts][0];
  const [first = '', ...others] = (await git(cwd, env, 'merge-base', '--independent', ...parts)).split('\n');
  let base = first;
  for (const other of others) base = await combine(cwd, env, base, other);
  if (base === first) return base;
  const rebased = await commitWithSameFiles(cwd, env, heads, base);
  if (rebased) return rebased;
  if (keepAs) await git(cwd, env, 'update-ref', keepAs, base);
  return base;
}
