// What `task add` has to ask GitHub or Linear: the issues that tasks come from, and where a pull request goes.
import type { Checkout } from '../../adapters/git/checkout';
import { fetchBranch } from '../../adapters/git/remote';
import { findDestination } from '../../adapters/github/destination';
import { trackerFor } from '../../adapters/trackers';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { type Delivery, newDelivery } from '../../domain/remote/delivery';
import { remoteOrError } from '../../domain/remote/fault';
import type { Issue, IssueLink } from '../../domain/remote/issue';
import { isFinished, type Task } from '../../domain/task/task';
import type { Engine } from '../../engine/engine';
import { requireNoBlockingCycle } from './blocked-issues';

export const openTaskOf = ({ view }: Engine, { url }: IssueLink): Task | undefined =>
  view.list('task').find((task) => task.issue?.url === url && !isFinished(task));

export function requireNoOpenTask(engine: Engine, issue: IssueLink | null | undefined): void {
  const other = issue && openTaskOf(engine, issue);
  if (!other) return;
  throw new LaybyError('not_allowed', `The issue ${issue.key} already has the open task ${other.id}.`, {
    code: 'ISSUE_HAS_TASK',
    recovery: `layby task show ${other.id}`,
    fields: { task_id: other.id },
  });
}

/** Reads the issues, without duplicates and with each blocker before the issues that it blocks. */
export async function readIssues(references: string[], caller: { env: Env; cwd: string }): Promise<Issue[]> {
  const requested = references.map((reference) => ({ reference, tracker: trackerFor(reference) }));
  const unvisited = new Map<string, Issue>();
  for (const { reference, tracker } of requested) {
    const issue = await remoteOrError(() => tracker.read(reference, caller));
    if (!issue.open) throw new LaybyError('not_allowed', `The issue ${issue.key} is closed; reopen it first.`);
    unvisited.set(issue.url, issue);
  }
  await requireNoBlockingCycle([...unvisited.values()], caller);
  const ordered: Issue[] = [];
  const visit = ({ url }: IssueLink): void => {
    const issue = unvisited.get(url);
    if (!issue) return;
    unvisited.delete(url);
    issue.blockers.forEach(visit);
    ordered.push(issue);
  };
  [...unvisited.values()].forEach(visit);
  return ordered;
}

/** A pull request starts from the remote's copy of its base, so that it carries none of the user's unpushed commits. */
export const planDelivery = (
  checkout: Checkout,
  env: Env,
  requestedBase: string,
): Promise<{ delivery: Delivery; base: string; base_commit: string }> =>
  remoteOrError(async () => {
    const to = await findDestination(checkout.root, env);
    const base = requestedBase.startsWith(`${to.baseRemote}/`)
      ? requestedBase.slice(to.baseRemote.length + 1)
      : requestedBase;
    const base_commit = await fetchBranch(checkout.gitDir, env, to.baseRemote, base);
    if (base_commit) return { delivery: newDelivery(to), base, base_commit };
    const fix = 'Push it, check out another branch, or set `base` in layby.yaml.';
    throw new LaybyError(
      'invalid',
      `A pull request needs its base on ${to.baseRemote}, which has no "${base}". ${fix}`,
    );
  });
