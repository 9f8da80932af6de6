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
  /** The tasks that it comes after, and that are still open. */
  needs: string[];
  /** One of them that is done, but has not landed. */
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

/**
 * The branch and the checkout that a task's work is meant for. One that an agent added starts from its parent's branch,
 * which is gone once that has landed.
 */
export function destinationOf(task: Task, all: Task[]): Pick<Task, 'base' | 'repo'> {
  const older = all.filter(({ git_dir, created_at }) => git_dir === task.git_dir && created_at < task.created_at);
  const [ofBase, ofRepo] = [
    older.find(
      ({ branch, id, status, landed }) => branch === task.base && (id === task.parent || landed || status === 'done'),
    ),
    older.find(({ worktree }) => worktree === task.repo),
  ];
  return {
    base: ofBase ? destinationOf(ofBase, older).base : task.base,
    repo: ofRepo ? destinationOf(ofRepo, older).repo : task.repo,
  };
}
