// The rules that take an approved commit to a merged pull request.
import type { Task } from '../task/task';
import { changeRequests, type PersonReview, type PullRequestReading, type Repository } from './readings';

/** Where a task's branch goes; fixed at `task add`. */
export interface Destination {
  repository: Repository;
  /** The git remotes of that repository and of the branch, which differ for a fork. */
  baseRemote: string;
  pushRemote: string;
  headOwner: string;
}

/** What CI has reported on the pull request. `absent` is stored so that a poller restart does not wait for CI again. */
type ChecksState =
  { state: 'unknown' } | { state: 'reported' } | { state: 'absent'; head: string; reportedBefore: boolean };

/** `consented`: a person said to merge this commit. */
type MergeState =
  { state: 'undecided' } | { state: 'consented'; head: string } | { state: 'queued'; head: string; consented: boolean };

export interface OpenPull {
  state: 'open';
  number: number;
  checks: ChecksState;
  merge: MergeState;
  /** The commit that was last published, with its description and review; null if it must be published again. */
  publishedHead: string | null;
  /** A head that GitHub showed and git did not have on the branch, because GitHub lags. */
  laggingHead: string | null;
  /** When the present wait for GitHub began. */
  pendingSince: number | null;
}

/** `merged`: the previous pull request was merged, and the updated base is not yet merged into the branch. */
export type PullState = { state: 'none' } | { state: 'merged' } | OpenPull;

export interface Delivery {
  to: Destination;
  /** Pull requests up to this number belong to the time before the task was reopened. */
  after: number;
  pull: PullState;
  /** The last commit known to be on the remote branch. */
  pushed: string | null;
  /** The latest commit on the remote branch that layby did not push. No push may drop it. */
  foreignHead: string | null;
  /** The commit that was on GitHub when the base changed, which starts no new checks. */
  retargetedHead: string | null;
  /** The developer's summary of each published commit. */
  accounts: { head: string; text: string }[];
  /** People's reviews that the developer has been given. */
  answered: string[];
  ciRepairs: number;
  conflictRepairs: number;
}

export type OpenDelivery = Delivery & { pull: OpenPull };

export const isOpen = (delivery: Delivery | undefined): delivery is OpenDelivery => delivery?.pull.state === 'open';

export const newDelivery = (to: Destination, after = 0): Delivery => ({
  to,
  after,
  pull: { state: 'none' },
  pushed: null,
  foreignHead: null,
  retargetedHead: null,
  accounts: [],
  answered: [],
  ciRepairs: 0,
  conflictRepairs: 0,
});

export const newOpenPull = (number: number): OpenPull => ({
  state: 'open',
  number,
  checks: { state: 'unknown' },
  merge: { state: 'undecided' },
  publishedHead: null,
  laggingHead: null,
  pendingSince: null,
});

export const hasHadChecks = ({ checks }: OpenPull): boolean =>
  checks.state === 'absent' ? checks.reportedBefore : checks.state === 'reported';

export function recordChecks(pull: OpenPull, { ci, head }: PullRequestReading): void {
  if (ci.reported) pull.checks = { state: 'reported' };
  if (ci.verdict === 'none') pull.checks = { state: 'absent', head, reportedBefore: hasHadChecks(pull) };
}

export const hasConsent = ({ merge }: OpenPull, head: string): boolean =>
  merge.state !== 'undecided' && merge.head === head && (merge.state === 'consented' || merge.consented);

export function conflictMessage(what: string, files: string[]): { heading: string; text: string } {
  const text = `Merging ${what} has stopped at conflicts in this worktree. Resolve them so that the work of both sides is kept, and do not abort the merge. The files:`;
  return { heading: 'A merge conflicts', text: [text, ...files].join('\n- ') };
}

export type DeliveryStep =
  | { do: 'follow_base'; base: string }
  | { do: 'take_commits'; head: string }
  | { do: 'answer_reviews'; reviews: PersonReview[] }
  | { do: 'merge_base' }
  | { do: 'wait'; on: string }
  | { do: 'fix_checks'; failed: string[] }
  | { do: 'left_queue' }
  /** With `approvers`, a new approval counts as a change, so a merge that a rule refused is tried again. */
  | { do: 'merge'; unchecked: boolean; objectors: string[]; commenters: string[]; approvers: string[] };

/** The task's next step for an open pull request. Base and head go first: the rest assumes the reviewed commit. */
export function nextStep(
  pull: PullRequestReading,
  { pull: stored, answered }: OpenDelivery,
  { head, base }: Pick<Task, 'head' | 'base'>,
): DeliveryStep {
  if (pull.base && pull.base !== base) return { do: 'follow_base', base: pull.base };
  if (pull.head === stored.laggingHead && pull.head !== head) return { do: 'wait', on: 'GitHub to show the push' };
  if (pull.head !== head) return { do: 'take_commits', head: pull.head };
  if (pull.queued) return { do: 'wait', on: 'the merge queue' };
  const objections = changeRequests(pull);
  const remarks = (pull.remarks ?? []).filter(({ id }) => !objections.some((objection) => objection.id === id));
  const reviews = [...objections, ...remarks].filter(({ id }) => !answered.includes(id));
  if (reviews.length > 0) return { do: 'answer_reviews', reviews };
  // GitHub starts no checks on a pull request that conflicts.
  if (pull.mergeable === 'conflicting') return { do: 'merge_base' };
  if (pull.ci.verdict === 'failed') return { do: 'fix_checks', failed: pull.ci.failed };
  const foundAbsent = stored.checks.state === 'absent' && stored.checks.head === head;
  const unchecked = pull.ci.verdict === 'none' || (!pull.ci.reported && foundAbsent);
  if (pull.ci.verdict === 'pending' && !unchecked) return { do: 'wait', on: 'its checks' };
  if (pull.mergeable === 'unknown') return { do: 'wait', on: 'GitHub to test the merge' };
  if (stored.merge.state === 'queued' && stored.merge.head === head) return { do: 'left_queue' };
  const approvers = pull.opinions.filter(({ state }) => state === 'approved').map(({ author }) => author);
  const objectors = objections.map(({ author }) => author);
  const commenters = [...new Set(remarks.map(({ author }) => author))];
  return { do: 'merge', unchecked, objectors, commenters, approvers };
}

/** Whether a later reading calls for a step other than `step`. Minor changes do not withdraw an open question. */
export function isStepObsolete(
  step: DeliveryStep,
  pull: PullRequestReading,
  delivery: OpenDelivery,
  task: Pick<Task, 'head' | 'base' | 'action' | 'auto_merge'>,
): boolean {
  const currentStep = nextStep(pull, delivery, task);
  // Each push to the base makes GitHub test the merge again.
  if (task.action && currentStep.do === 'wait' && pull.mergeable === 'unknown') return false;
  // People approve on GitHub, and resolve their threads, just before they answer.
  const ignored =
    task.action?.type === 'final_review' ? { approvers: [], ...(!task.auto_merge && { commenters: [] }) } : {};
  return JSON.stringify({ ...currentStep, ...ignored }) !== JSON.stringify({ ...step, ...ignored });
}

/** The branch after a merge into it. Files in `conflicts` are left in the worktree with conflict markers. */
export interface MovedBranch {
  head: string;
  /** The new merge base, so that the diff shows only the task's own work. */
  base: string;
  conflicts: string[];
  /** The remote branch's commit, if it is now part of this one. */
  contains?: string;
}

/** A pull request's new base branch, and the merge base with it. */
export type Retarget = Pick<Task, 'base' | 'base_commit'>;

export const EARLIER_WORK = 'the work of the tasks that this one comes after';
