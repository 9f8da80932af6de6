// What a task's work starts from, and is a diff against.

import { resolveCommit } from '../../../adapters/git/checkout';
import type { OthersWork } from '../../../adapters/git/diff-base';
import { findDiffBase } from '../../../adapters/git/diff-base';
import { git } from '../../../adapters/git/git';
import { mergeHeads } from '../../../adapters/git/merge';
import { adminDirOf, hasWorktree } from '../../../adapters/git/worktree';
import type { Env } from '../../../domain/process';
import type { StepInput } from '../../../domain/task/activity-inputs';

type BaseInput = Pick<StepInput, 'task' | 'remote' | 'startFrom'>;

/** The branch that the task's work is meant for. For a pull request, that is the remote's copy. */
function baseRefs({ task: { base }, remote }: BaseInput): string[] {
  return remote ? [`refs/remotes/${remote.base}/${base}`] : [`refs/heads/${base}`, `refs/remotes/${base}`];
}

/** Where the base is now; undefined if it is a fixed commit, or has been deleted. */
export async function baseTip(input: StepInput, env: Env): Promise<string | undefined> {
  for (const ref of baseRefs(input)) {
    const tip = await resolveCommit(input.task.git_dir, env, ref);
    if (tip) return tip;
  }
  return undefined;
}

/** All that may be in the branch's history without being the task's work. */
export async function othersWork(input: BaseInput, env: Env): Promise<OthersWork> {
  const { task, remote, startFrom = [] } = input;
  const refs = baseRefs(input);
  const list = async (...patterns: string[]): Promise<string[][]> =>
    (await git(task.git_dir, env, 'for-each-ref', '--format=%(refname) %(objectname) %(upstream)', ...patterns))
      .split('\n')
      .map((line) => line.split(' '));
  // A developer may have rebased onto the base's upstream, or onto any remote's copy of it.
  const [own, copies] = await Promise.all([list(...refs), remote ? [] : list(`refs/remotes/*/${task.base}`)]);
  const [, tip, upstream] = own.find(([ref = '']) => refs.includes(ref)) ?? [];
  const tips = [task.base_commit, tip, remote ? undefined : upstream, ...copies.map(([, commit]) => commit)];
  return { tips: tips.flatMap((each) => each || []), after: startFrom };
}

async function findOwnBase(
  task: BaseInput['task'],
  env: Env,
  others: OthersWork,
  keepAs?: string,
): Promise<string | undefined> {
  const heads = ['HEAD', ...mergeHeads(task.worktree)];
  const find = (tips: string[]): Promise<string | undefined> =>
    findDiffBase(task.worktree, env, heads, { ...others, tips }, keepAs);
  const base = await find(others.tips);
  // Work that was merged into the base while the task is still open is its own all the same.
  return base === task.head && base !== task.base_commit ? find([task.base_commit]) : base;
}

/** The commit against which the worktree's HEAD is the task's own work. Undefined if their histories are unrelated. */
export const diffBaseOf = ({ task }: StepInput, env: Env, others: OthersWork): Promise<string | undefined> =>
  findOwnBase(task, env, others, `refs/layby/bases/${task.id}`);

/** `diffBaseOf` while the developer works, and may have rebased since the last commit. It changes no ref. */
export const liveDiffBase = async (input: BaseInput, env: Env): Promise<string> =>
  (await findOwnBase(input.task, env, await othersWork(input, env))) ?? input.task.base_commit;

/** The git folders that may have copies of submodules, and git-crypt's keys. */
export const gitFoldersOf = ({
  worktree,
  repo,
  git_dir,
}: Pick<StepInput['task'], 'worktree' | 'repo' | 'git_dir'>): string[] => [
  ...[worktree, repo].filter(hasWorktree).map(adminDirOf),
  git_dir,
];
