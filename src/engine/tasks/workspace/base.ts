// What a task's work starts from, and is a diff against.

import { resolveCommit } from '../../../adapters/git/checkout';
import type { OthersWork } from '../../../adapters/git/diff-base';
import { findDiffBase } from '../../../adapters/git/diff-base';
import { gitAnswer } from '../../../adapters/git/git';
import { mergeHeads } from '../../../adapters/git/merge';
import { adminDirOf, hasWorktree } from '../../../adapters/git/worktree';
import type { Env } from '../../../domain/process';
import type { StepInput } from '../../../domain/task/activity-inputs';
import type { Task } from '../../../domain/task/task';

/** The branch that the task's work is meant for. For a pull request, that is the remote's copy. */
function baseRefs({ task: { base }, remote }: StepInput): string[] {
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
export async function othersWork(input: StepInput, env: Env): Promise<OthersWork> {
  const { task, remote, startFrom = [] } = input;
  const refs = baseRefs(input);
  const listed = await gitAnswer(
    task.git_dir,
    env,
    'for-each-ref',
    '--format=%(refname) %(objectname) %(upstream)',
    ...refs,
  );
  const [, tip, upstream] =
    listed
      ?.split('\n')
      .map((line) => line.split(' '))
      .find(([ref = '']) => refs.includes(ref)) ?? [];
  // A developer may have rebased onto the base's upstream.
  const tips = [task.base_commit, tip, remote ? undefined : upstream].flatMap((each) => each || []);
  return { tips, after: startFrom };
}

/** The commit against which the worktree's HEAD is the task's own work. Undefined if their histories are unrelated. */
export async function diffBaseOf({ task }: StepInput, env: Env, others: OthersWork): Promise<string | undefined> {
  const heads = ['HEAD', ...mergeHeads(task.worktree)];
  const find = (tips: string[]): Promise<string | undefined> =>
    findDiffBase(task.worktree, env, heads, { ...others, tips }, `refs/layby/bases/${task.id}`);
  const base = await find(others.tips);
  // Work that was merged into the base while the task is still open is its own all the same.
  return base === task.head && base !== task.base_commit ? find([task.base_commit]) : base;
}

/** `diffBaseOf` while the developer works, and may have rebased since the last commit. */
export async function liveDiffBase(task: Task, env: Env): Promise<string> {
  const tips = [
    task.base_commit,
    ...(await Promise.all([task.base, `origin/${task.base}`].map((ref) => resolveCommit(task.git_dir, env, ref)))),
  ];
  return (
    (await gitAnswer(task.worktree, env, 'merge-base', 'HEAD', ...tips.flatMap((tip) => tip ?? []))) ?? task.base_commit
  );
}

/** The git folders that may have copies of submodules, and git-crypt's keys. */
export const gitFoldersOf = ({
  worktree,
  repo,
  git_dir,
}: Pick<StepInput['task'], 'worktree' | 'repo' | 'git_dir'>): string[] => [
  ...[worktree, repo].filter(hasWorktree).map(adminDirOf),
  git_dir,
];
