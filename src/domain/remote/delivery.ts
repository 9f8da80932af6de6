// The rules of the way from an approved commit to a merged pull request.
import type { Task } from '../task';
import { changeRequests, type PersonReview, type PullRequestReading, type Repository } from './readings';

/** Where a task's branch goes; fixed at `task add`. */
export interface Destination {
  repository: Repository;
  /** The git remotes of that repository and of the branch, which differ for a fork. */
  baseRemote: string;
  pushRemote: string;
  headOwner: string;
}

export interface Delivery {
  to: Destination;
  /** Pull requests up to this number belong to the time before the task was reopened. */
  after: number;
  /** An earlier pull request was merged, and the base that holds it is not yet in the branch. */
  outdated?: boolean;
  /** The pull request that is open. */
  number?: number;
  /** The last commit known to be on the remote branch. */
  pushed?: string;
  /** The commit that the pull request, its description and its review now show. */
  published?: string;
  /** The developer's account of each commit that was published. */
  accounts: { head: string; text: string }[];
  /** A head that GitHub showed and git did not have on the branch: GitHub lags. */
  lagging?: string;
  /** People's reviews that the developer has been given. */
  answered: string[];
  ciRepairs: number;
  conflictRepairs: number;
  hadChecks?: boolean;
  /** The commit that was found to have no CI, so that a restarted poller does not reopen the matter. */
  unchecked?: string;
  /** The commit that was on GitHub when the base changed, which starts no new checks. */
  retargeted?: string;
  pendingSince?: number;
  /** The commit that a person said to merge, and the one that went into the merge queue. */
  consent?: string;
  queued?: string;
}

export const newDelivery = (to: Destination, after = 0): Delivery => ({
  to,
  after,
  accounts: [],
  answered: [],
  ciRepairs: 0,
  conflictRepairs: 0,
});

export function conflictMessage(what: string, files: string[]): { heading: string; text: string } {
  const text = `Merging ${what} has stopped at conflicts in this worktree. Resolve them so that the work of both sides is kept, and do not abort the merge. The files:`;
  return { heading: 'A merge conflicts', text: [text, ...files].join('\n- ') };
}

export type Step =
  | { do: 'follow_base'; base: string }
  | { do: 'take_commits'; head: string }
  | { do: 'answer_reviews'; reviews: PersonReview[] }
  | { do: 'merge_base' }
  | { do: 'wait'; on: string }
  | { do: 'fix_checks'; failed: string[] }
  | { do: 'left_queue' }
  /** With `approvers`, a new approval counts as a change, so a merge that a rule refused is tried again. */
  | { do: 'merge'; unchecked: boolean; objectors: string[]; approvers: string[] };

/** What an open pull request's state asks of its task. Its base and head come first: all else is about what was reviewed. */
export function nextStep(
  pull: PullRequestReading,
  delivery: Delivery,
  { head, base }: Pick<Task, 'head' | 'base'>,
): Step {
  if (pull.base && pull.base !== base) return { do: 'follow_base', base: pull.base };
  if (pull.head === delivery.lagging && pull.head !== head) return { do: 'wait', on: 'GitHub to show the push' };
  if (pull.head !== head) return { do: 'take_commits', head: pull.head };
  if (pull.queued) return { do: 'wait', on: 'the merge queue' };
  const objections = changeRequests(pull);
  const reviews = objections.filter(({ id }) => !delivery.answered.includes(id));
  if (reviews.length > 0) return { do: 'answer_reviews', reviews };
  // GitHub starts no checks on a pull request that conflicts.
  if (pull.mergeable === 'conflicting') return { do: 'merge_base' };
  if (pull.ci.verdict === 'failed') return { do: 'fix_checks', failed: pull.ci.failed };
  const unchecked = pull.ci.verdict === 'none' || (!pull.ci.reported && delivery.unchecked === head);
  if (pull.ci.verdict === 'pending' && !unchecked) return { do: 'wait', on: 'its checks' };
  if (pull.mergeable === 'unknown') return { do: 'wait', on: 'GitHub to test the merge' };
  if (delivery.queued === head) return { do: 'left_queue' };
  const approvers = pull.opinions.filter(({ state }) => state === 'approved').map(({ author }) => author);
  const objectors = objections.map(({ author }) => author);
  return { do: 'merge', unchecked, objectors, approvers };
}

/** Whether a later reading calls for another step than `step`. A question is not taken back for a trifle. */
export function isOvertaken(
  step: Step,
  pull: PullRequestReading,
  delivery: Delivery,
  task: Pick<Task, 'head' | 'base' | 'action'>,
): boolean {
  const now = nextStep(pull, delivery, task);
  // Each push to the base makes GitHub test the merge again.
  if (task.action && now.do === 'wait' && pull.mergeable === 'unknown') return false;
  // People approve on GitHub just before they answer.
  const ignored = task.action?.type === 'final_review' ? { approvers: [] } : {};
  return JSON.stringify({ ...now, ...ignored }) !== JSON.stringify({ ...step, ...ignored });
}
