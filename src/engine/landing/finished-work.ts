// What git says of finished tasks. The user may have added to a branch, or merged it, since its task ended.

import { existsSync } from 'node:fs';
import { resolveCommit } from '../../adapters/git/checkout';
import { findDiffBase } from '../../adapters/git/diff-base';
import { branchTips } from '../../adapters/git/fast-forward';
import { git } from '../../adapters/git/git';
import type { Work } from '../../adapters/git/merge-tree';
import { findMerged, mergedInto, stillStored } from '../../adapters/git/merged';
import { awaitsLanding, destinationOf, earlierTasks, type Landed } from '../../domain/landing/landing';
import type { Env } from '../../domain/process';
import type { Task } from '../../domain/task/task';
import { isFinished } from '../../domain/task/task';
import { iso } from '../../domain/time';
import { inTurn } from '../../system/in-turn';
import { log } from '../../system/log';
import type { Engine } from '../engine';

export interface FinishedWork extends Work {
  task: Task;
  /** The branch that it is meant for, and where that is now. */
  base: string;
  tip: string;
  landed?: Landed;
  /** The user has deleted its branch. */
  isDiscarded?: boolean;
}

type Branch = Pick<Task, 'id' | 'git_dir' | 'head' | 'base_commit'>;

/** The work on a task's branch, which is at `head` if it still exists. */
export async function workOnBranch(task: Branch, env: Env, head: string | undefined, tip?: string): Promise<Work> {
  const { id, git_dir, base_commit } = task;
  if (!head || head === task.head) return { head: task.head ?? base_commit, base_commit };
  const others = { tips: [base_commit, ...(tip ? [tip] : [])], after: [] };
  const base = await findDiffBase(git_dir, env, [head], others, `refs/layby/bases/${id}`);
  // A branch that the base has taken in whole is its own work all the same.
  return { head, base_commit: base && base !== head ? base : base_commit };
}

/** By task: the last answer, and the commits that it was for. */
const known = new Map<string, { key: string; work?: Omit<FinishedWork, 'task'> }>();

async function landedAs(gitDir: string, env: Env, commit: string): Promise<Landed> {
  const seconds = await git(gitDir, env, 'rev-list', '--no-commit-header', '--format=%ct', '--max-count=1', commit);
  return { commit, at: iso(Number(seconds) * 1000), by_hand: true };
}

/** By task: the commit of its branch. A name that was given with --branch may have gone to a later task. */
function headsOf(ofRepository: Task[], tips: Map<string, string>): Map<string, string | undefined> {
  const owners = new Map<string, Task>();
  for (const task of ofRepository)
    if (task.created_at > (owners.get(task.branch)?.created_at ?? '')) owners.set(task.branch, task);
  return new Map([...owners].map(([branch, { id }]) => [id, tips.get(branch)]));
}

async function examineBase(
  base: string,
  tasks: Task[],
  env: Env,
  tips: Map<string, string>,
  heads: Map<string, string | undefined>,
): Promise<void> {
  const { git_dir } = tasks[0] as Task;
  // A base that is no local branch, or no longer one, is most likely merged into what is checked out.
  const tip =
    tips.get(base) ??
    (await resolveCommit(git_dir, env, `refs/remotes/${base}`)) ??
    (await git(git_dir, env, 'rev-parse', 'HEAD'));
  const keyOf = ({ id, head }: Task): string => `${base} ${tip} ${head} ${heads.get(id)}`;
  const stale = tasks.filter((task) => known.get(task.id)?.key !== keyOf(task));
  if (stale.length === 0) return;
  const works: FinishedWork[] = [];
  for (const task of stale) {
    const head = heads.get(task.id);
    const isDiscarded = !head && task.head !== task.base_commit;
    works.push({ task, base, tip, isDiscarded, ...(await workOnBranch(task, env, head, tip)) });
  }
  const stored = await stillStored(git_dir, env, works);
  const merged = await findMerged(git_dir, env, tip, stored);
  for (const task of stale) {
    const work = stored.find((each) => each.task === task);
    const [commit, before] = [work && merged.get(work), known.get(task.id)?.work?.landed];
    if (work && commit) work.landed = before?.commit === commit ? before : await landedAs(git_dir, env, commit);
    known.set(task.id, { key: keyOf(task), work });
  }
}

function groupBy(tasks: Task[], keyOf: (task: Task) => string): Map<string, Task[]> {
  const groups = new Map(tasks.map((task): [string, Task[]] => [keyOf(task), []]));
  for (const task of tasks) groups.get(keyOf(task))?.push(task);
  return groups;
}

/** Of `tasks`, those whose repository and commits are still there. */
export async function examineWork({ view }: Engine, env: Env, tasks: Task[]): Promise<FinishedWork[]> {
  const present = tasks.filter(({ git_dir }) => existsSync(git_dir));
  for (const [git_dir, ofRepository] of groupBy(present, (task) => task.git_dir)) {
    await inTurn(`finished work in ${git_dir}`, async () => {
      const tips = await branchTips(git_dir, env);
      const all = view.list('task').filter((task) => task.git_dir === git_dir);
      const [heads, ofTasks] = [headsOf(all, tips), new Set(all.map(({ branch }) => branch))];
      const baseOf = (task: Task): string =>
        ofTasks.has(task.base) ? destinationOf(task, all, (name) => tips.has(name)).base : task.base;
      for (const [base, ofBase] of groupBy(ofRepository, baseOf)) await examineBase(base, ofBase, env, tips, heads);
    }).catch((error) => log(`could not look at the finished work in ${git_dir}`, error));
  }
  return present.flatMap((task) => {
    const work = known.get(task.id)?.work;
    return work ? { ...work, task } : [];
  });
}

/** This host's finished work that has not landed, oldest first. */
export async function unlandedWork(engine: Engine, env: Env, gitDir?: string): Promise<FinishedWork[]> {
  const { view, host } = engine;
  for (const id of known.keys()) if (!view.entry('task', id)) known.delete(id);
  const tasks = view
    .list('task')
    .filter((task) => task.host === host && awaitsLanding(task) && (gitDir ?? task.git_dir) === task.git_dir)
    .sort((a, b) => (a.created_at < b.created_at ? -1 : 1));
  return (await examineWork(engine, env, tasks)).filter(({ landed, isDiscarded }) => !landed && !isDiscarded);
}

/** The tasks, with `landed` set for those that the user has merged. */
export async function withHandMerges(engine: Engine, env: Env, tasks: Task[]): Promise<Task[]> {
  const works = await examineWork(
    engine,
    env,
    tasks.filter((task) => task.host === engine.host && awaitsLanding(task)),
  );
  const landed = new Map(works.map((work) => [work.task.id, work.landed]));
  return tasks.map((task) => (landed.get(task.id) ? { ...task, landed: landed.get(task.id) } : task));
}

/** The earlier tasks whose work the task builds on and its base lacks. One that has landed may have been reopened since. */
export async function missingWork(
  engine: Engine,
  env: Env,
  task: Pick<Task, 'git_dir' | 'after' | 'base' | 'base_commit'>,
): Promise<Task[]> {
  const earlier = await withHandMerges(
    engine,
    env,
    earlierTasks(task, (id) => engine.view.get('task', id)),
  );
  const missing = earlier.filter((other) => awaitsLanding(other) || (!isFinished(other) && !other.landed));
  if (missing.length === 0) return [];
  return (await mergedInto(task.git_dir, env, task.base_commit, `refs/heads/${task.base}`)) ? [] : missing;
}
