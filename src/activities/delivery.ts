// A task's calls to GitHub, its tracker and its git remote.

import type { RemoteResult } from '../domain/remote/fault';
import { tryRemote } from '../domain/remote/fault';
import type { Task } from '../domain/task/task';
import { fetchBase, mergeBase } from '../engine/tasks/delivery/catch-up';
import {
  mergeReviewedCommit,
  publishBranch,
  reportProgress,
  repositoryHasChecks,
  saveFailures,
  saveReviews,
  withdrawPullRequest,
} from '../engine/tasks/delivery/pull-request';
import { inTurn } from '../system/in-turn';
import { stoppable } from './stoppable';

type TaskCall<Rest extends unknown[], T> = (task: Task, ...rest: Rest) => Promise<T>;

/** Returns a remote fault as a value, so that the workflow chooses how long to wait. */
const remoteActivity =
  <Rest extends unknown[], T>(work: TaskCall<Rest, T>): TaskCall<Rest, RemoteResult<T>> =>
  (task, ...rest) =>
    stoppable(task.id, () => inTurn(task.worktree, () => tryRemote(() => work(task, ...rest))));

export const deliveryActivities = {
  fetchBase: remoteActivity(fetchBase),
  publishBranch: remoteActivity(publishBranch),
  mergeBase: remoteActivity(mergeBase),
  saveFailures: remoteActivity(saveFailures),
  saveReviews: remoteActivity(saveReviews),
  withdrawPullRequest: remoteActivity(withdrawPullRequest),
  usuallyHasChecks: remoteActivity(repositoryHasChecks),
  mergePullRequest: remoteActivity(mergeReviewedCommit),
  tellTracker: remoteActivity(reportProgress),
};
