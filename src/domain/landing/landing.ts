// A task's side of landing.

import type { Task } from '../task/task';

/** Set from when a task is sent to land until it ends, through any repairs. */
export interface Landing {
  squash: boolean;
  /** Who asked for it. Absent if the task joined by itself. */
  by?: string;
  /** Its place in line: earlier goes first. */
  since: number;
  /** How often it has gone back to its developer. */
  repairs: number;
  /** A person has asked for another try, which it gets even if `limits.repairs` is 0. */
  isOwedRepair?: boolean;
  /** Its commits before the last repair merged the base in. */
  beforeMerge?: Pick<Task, 'head' | 'base_commit'>;
}

export interface Landed {
  /** The commit of the base that brought the work in. */
  commit: string;
  at: string;
  /** The user merged it. That is seen in git, and `at` is the time of the commit. */
  by_hand?: true;
}

/** What git and the other tasks say of a task that is about to join a line. */
export interface Readiness {
  head: string;
  base_commit: string;
  /** Where the base is. */
  tip: string;
  /** The tasks that it builds on, and that are on their way to land. */
  needs: string[];
  /** One that it builds on, and that has neither landed nor is on its way. */
  unlanded?: string;
  /** Whether the work changes layby.yaml or the prompts. */
  changesSettings: boolean;
}

/** Why a task may not join a line by itself, whatever its work is. */
export function reasonToAsk({ landing, parent, accepted }: Task): string | undefined {
  if (landing?.by) return undefined;
  if (parent) return 'an agent added it';
  return accepted?.length ? `a person overruled its ${accepted.map(({ what }) => what).join(' and ')}` : undefined;
}

/** Why its work is left for a person to land, if it is. */
export function reasonToStay({ landing }: Task, { unlanded, changesSettings }: Readiness): string | undefined {
  if (unlanded) return `it builds on ${unlanded}, which has not landed`;
  return changesSettings && !landing?.by ? "it changes layby's settings for the repository" : undefined;
}

/** Whether it is done, and neither layby nor GitHub has merged its work. The user may have. */
export const awaitsLanding = ({ status, head, landed, pr }: Task): boolean =>
  status === 'done' && head !== null && !landed && !pr;

/** A closed task can still land the commit that its reviewer approved, as after a `cancel` in line. */
export const isApproved = ({ status, head, reviews }: Task): boolean =>
  status === 'done' || (status === 'closed' && reviews.at(-1)?.head === head && reviews.at(-1)?.verdict === 'approved');

/** The tasks whose work it may build on: those that it comes after or, for an answer or a closed one, those before. */
export function earlierTasks(
  { after, git_dir }: Pick<Task, 'after' | 'git_dir'>,
  find: (id: string) => Task | undefined,
): Task[] {
  const [ids, earlier] = [new Set(after), [] as Task[]];
  for (const id of ids) {
    const other = find(id);
    if (other?.git_dir !== git_dir) continue;
    if (other.status !== 'closed' && other.head !== other.base_commit) earlier.push(other);
    else for (const next of other.after) ids.add(next);
  }
  return earlier;
}

export type Destination = Pick<Task, 'base' | 'repo' | 'after'>;

/**
 * The branch and the checkout that a task's work is meant for. One whose base is another task's branch follows that
 * task, if an agent of that task added it or if the branch goes away. `stays` tells whether a branch does not.
 */
export function destinationOf(task: Task, all: Task[], stays: (branch: string) => boolean): Destination {
  const older = all
    .filter(({ git_dir, created_at }) => git_dir === task.git_dir && created_at < task.created_at)
    .sort((a, b) => (a.created_at < b.created_at ? 1 : -1));
  const isFollowed = ({ id, branch, landing, landed }: Task): boolean =>
    id === task.parent || !stays(branch) || landing !== undefined || (landed?.at ?? '') > task.created_at;
  const owner = older.find(({ branch }) => branch === task.base);
  const followed = owner && isFollowed(owner) ? owner : undefined;
  const ofRepo = older.find(({ worktree }) => worktree === task.repo);
  return {
    base: followed ? destinationOf(followed, older, stays).base : task.base,
    repo: ofRepo ? destinationOf(ofRepo, older, stays).repo : task.repo,
    after: [...new Set([...task.after, ...(followed ? [followed.id] : [])])],
  };
}
