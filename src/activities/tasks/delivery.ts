// A task's dealings with GitHub and its tracker. Each gives a fault as a value, and each can run twice.
import type { Delivery } from '../../domain/remote/delivery';
import { type Attempt, attempt } from '../../domain/remote/fault';
import type { Progress } from '../../domain/remote/issue';
import { pullRequestDescription, pullRequestTitle, reviewComment } from '../../domain/remote/pull-request-text';
import type { Task } from '../../domain/task';
import { clip } from '../../domain/text';
import { writeWhole } from '../../home/files';
import { pushCommit } from '../git/remote';
import { describeFailures, describeReview } from '../github/feedback';
import type { Hub } from '../github/gh';
import { mergePullRequest } from '../github/merge';
import {
  closePullRequest,
  commentOnce,
  ensurePullRequest,
  findPullRequest,
  type PullRequest,
} from '../github/pull-request';
import { usuallyHasChecks } from '../github/repository';
import { inTurn } from '../in-turn';
import { TRACKERS } from '../trackers';
import { fetchBase, type Moved, mergeBase, type Retarget, retarget, takeRemoteCommits } from './catch-up';
import { taskEnv, taskFile } from './places';
import { stoppable } from './stoppable';

const FEEDBACK_CHARACTERS = 60_000;

type Standing = Pick<PullRequest, 'number' | 'url' | 'state'>;
export type Publication = { retarget: Retarget } | { moved: Moved } | { pull: Standing };

const hubOf = ({ id }: Task, { to }: Delivery): Hub => ({ repository: to.repository, env: taskEnv(id) });
const numberOf = ({ pr }: Task): number => pr?.number as number;

const ownPullRequest = async (task: Task, delivery: Delivery): Promise<PullRequest | undefined> =>
  (await findPullRequest(hubOf(task, delivery), { ...task, ...delivery.to }, delivery.after)).pullRequest;

/** Pushes the reviewed commit and shows it in the pull request, unless that has ended, or its base or branch has changed. */
async function publishBranch(task: Task, delivery: Delivery): Promise<Publication> {
  const { branch, base, head } = task;
  const hub = hubOf(task, delivery);
  let pull = await ownPullRequest(task, delivery);
  if (pull?.state === 'OPEN' && pull.baseRefName !== base)
    return { retarget: await retarget(task, delivery, pull.baseRefName) };
  if (!pull || pull.state === 'OPEN') {
    const { theirs, moved } = await takeRemoteCommits(task, delivery);
    if (moved) return { moved };
    if (theirs !== head) await pushCommit(task.worktree, hub.env, delivery.to.pushRemote, head as string, branch);
    const text = { title: pullRequestTitle(task), description: pullRequestDescription(task, delivery.accounts) };
    pull = await ensurePullRequest(hub, { branch, base, headOwner: delivery.to.headOwner, ...text }, delivery.after);
    const review = task.reviews.at(-1);
    if (review) await commentOnce(hub, pull, `review ${review.head}`, reviewComment(review));
  }
  return { pull: { number: pull.number, url: pull.url, state: pull.state } };
}

/** Logs and people's words go to a file, and history gets its path. */
function saveFeedback({ id, head }: Task, kind: string, text: string): string {
  const file = taskFile(id, 'feedback', `${kind}-${head}.txt`);
  writeWhole(file, clip(text, FEEDBACK_CHARACTERS));
  return file;
}

/** Nothing if the checks have been run again since, and none has failed. */
async function saveFailures(task: Task, delivery: Delivery): Promise<string | null> {
  const text = await describeFailures(hubOf(task, delivery), task.head as string);
  return text ? saveFeedback(task, 'checks', text) : null;
}

async function saveReviews(task: Task, delivery: Delivery, ids: string[]): Promise<string> {
  const texts = await Promise.all(ids.map((id) => describeReview(hubOf(task, delivery), id)));
  return saveFeedback(task, 'reviews', texts.join('\n\n'));
}

/** Looks the pull request up by its branch, since a cancelled task may have opened one that it has not heard of. */
async function withdraw(task: Task, delivery: Delivery): Promise<Standing | null> {
  const pull = await ownPullRequest(task, delivery);
  if (!pull) return null;
  if (pull.state === 'OPEN') await closePullRequest(hubOf(task, delivery), pull.number);
  return { number: pull.number, url: pull.url, state: pull.state === 'MERGED' ? 'MERGED' : 'CLOSED' };
}

type Step<Rest extends unknown[], T> = (task: Task, ...rest: Rest) => Promise<T>;

const remotely =
  <Rest extends unknown[], T>(work: Step<Rest, T>): Step<Rest, Attempt<T>> =>
  (task: Task, ...rest: Rest): Promise<Attempt<T>> =>
    stoppable(task.id, () => inTurn(task.worktree, () => attempt(() => work(task, ...rest))));

export const deliveryActivities = {
  fetchBase: remotely(fetchBase),
  publishBranch: remotely(publishBranch),
  mergeBase: remotely(mergeBase),
  saveFailures: remotely(saveFailures),
  saveReviews: remotely(saveReviews),
  withdrawPullRequest: remotely(withdraw),
  usuallyHasChecks: remotely((task: Task, delivery: Delivery) => usuallyHasChecks(hubOf(task, delivery))),
  mergePullRequest: remotely((task: Task, delivery: Delivery, unattended: boolean) =>
    mergePullRequest(hubOf(task, delivery), numberOf(task), { head: task.head as string, base: task.base }, unattended),
  ),
  tellTracker: remotely(async ({ id, issue }: Task, progress: Progress) => {
    if (issue) await TRACKERS[issue.tracker].report?.(issue, progress, taskEnv(id));
    return progress;
  }),
};
