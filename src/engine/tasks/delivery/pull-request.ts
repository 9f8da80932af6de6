// A task's calls to GitHub and its tracker. Each is idempotent.

import { pushCommit } from '../../../adapters/git/remote';
import { describeFailures, describeReview } from '../../../adapters/github/feedback';
import type { GitHubAccess } from '../../../adapters/github/gh';
import type { MergeOutcome } from '../../../adapters/github/merge';
import { mergePullRequest } from '../../../adapters/github/merge';
import {
  closePullRequest,
  commentOnce,
  ensurePullRequest,
  findPullRequest,
  type PullRequest,
} from '../../../adapters/github/pull-request';
import { usuallyHasChecks } from '../../../adapters/github/repository';
import { TRACKERS } from '../../../adapters/trackers';
import type { Delivery, MovedBranch, Retarget } from '../../../domain/remote/delivery';
import type { IssueProgress } from '../../../domain/remote/issue';
import { pullRequestDescription, pullRequestTitle, reviewComment } from '../../../domain/remote/pull-request-text';
import type { Task } from '../../../domain/task/task';
import { clip } from '../../../domain/text';
import { taskFile } from '../../../home/task-files';
import { writeAtomic } from '../../../system/files';
import { taskEnv } from '../environment';
import { retarget, takeRemoteCommits } from './catch-up';

const FEEDBACK_CHARACTERS = 60_000;

type PullRequestSummary = Pick<PullRequest, 'number' | 'url' | 'state'>;
/** `foreignHead`: the remote branch's commit, if layby did not push that. */
export type Publication =
  { retarget: Retarget } | (({ moved: MovedBranch } | { pull: PullRequestSummary }) & { foreignHead?: string });

const githubOf = ({ id }: Task, { to }: Delivery): GitHubAccess => ({ repository: to.repository, env: taskEnv(id) });

const ownPullRequest = async (task: Task, delivery: Delivery): Promise<PullRequest | undefined> =>
  (await findPullRequest(githubOf(task, delivery), { ...task, ...delivery.to }, delivery.after)).pullRequest;

/**
 * Pushes the reviewed commit and opens or updates the pull request, unless that is closed or merged, or its base or
 * branch has changed.
 */
export async function publishBranch(task: Task, delivery: Delivery): Promise<Publication> {
  const { branch, base, head } = task;
  const github = githubOf(task, delivery);
  let pull = await ownPullRequest(task, delivery);
  if (pull?.state === 'OPEN' && pull.baseRefName !== base)
    return { retarget: await retarget(task, delivery, pull.baseRefName) };
  let foreignHead: string | undefined;
  if (!pull || pull.state === 'OPEN') {
    const { theirs, moved, isRewritten } = await takeRemoteCommits(task, delivery);
    if (theirs !== delivery.pushed && theirs !== head) foreignHead = theirs;
    if (moved) return { moved, foreignHead };
    const replacing = isRewritten ? theirs : undefined;
    if (theirs !== head)
      await pushCommit(task.worktree, github.env, delivery.to.pushRemote, head as string, branch, replacing);
    const text = { title: pullRequestTitle(task), description: pullRequestDescription(task, delivery.accounts) };
    pull = await ensurePullRequest(github, { branch, base, headOwner: delivery.to.headOwner, ...text }, delivery.after);
    const review = task.reviews.at(-1);
    if (review) await commentOnce(github, pull, `review ${review.head}`, reviewComment(review));
  }
  return { pull: { number: pull.number, url: pull.url, state: pull.state }, foreignHead };
}

/** Logs and review text go to a file, so that history holds only its path. */
function saveFeedback({ id, head }: Task, kind: string, text: string): string {
  const file = taskFile(id, 'feedback', `${kind}-${head}.txt`);
  writeAtomic(file, clip(text, FEEDBACK_CHARACTERS));
  return file;
}

/** Null if the checks have since been rerun and none has failed. */
export async function saveFailures(task: Task, delivery: Delivery): Promise<string | null> {
  const text = await describeFailures(githubOf(task, delivery), task.head as string);
  return text ? saveFeedback(task, 'checks', text) : null;
}

export async function saveReviews(task: Task, delivery: Delivery, ids: string[]): Promise<string> {
  const texts = await Promise.all(ids.map((id) => describeReview(githubOf(task, delivery), id)));
  return saveFeedback(task, 'reviews', texts.join('\n\n'));
}

/** Looks the pull request up by branch, since a cancelled task may have opened one without recording it. */
export async function withdrawPullRequest(task: Task, delivery: Delivery): Promise<PullRequestSummary | null> {
  const pull = await ownPullRequest(task, delivery);
  if (!pull) return null;
  if (pull.state === 'OPEN') await closePullRequest(githubOf(task, delivery), pull.number);
  return { number: pull.number, url: pull.url, state: pull.state === 'MERGED' ? 'MERGED' : 'CLOSED' };
}

export const repositoryHasChecks = (task: Task, delivery: Delivery): Promise<boolean> =>
  usuallyHasChecks(githubOf(task, delivery));

export function mergeReviewedCommit(task: Task, delivery: Delivery, unattended: boolean): Promise<MergeOutcome> {
  const reviewed = { head: task.head as string, base: task.base };
  return mergePullRequest(githubOf(task, delivery), task.pr?.number as number, reviewed, unattended);
}

export async function reportProgress({ id, issue }: Task, progress: IssueProgress): Promise<IssueProgress> {
  if (issue) await TRACKERS[issue.tracker].report?.(issue, progress, taskEnv(id));
  return progress;
}
