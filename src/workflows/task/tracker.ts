// A task's issue: the blockers that it waits for, and the status that is written back.
import { describeFault, type Fault } from '../../domain/remote/fault';
import type { IssueLink, Progress } from '../../domain/remote/issue';
import { linearSourceOf } from '../../domain/remote/poller';
import { isSettledIssue } from '../../domain/remote/readings';
import { clip } from '../../domain/text';
import { attached, failureOf } from '../kit/activities';
import type { Job } from './job';
import { follow, sitOutStale } from './remote';

/** One look at a blocker, and a wait if it still blocks. Says whether it is out of the way. */
async function isCleared(job: Job, { key, url }: IssueLink): Promise<boolean> {
  const news = follow(job, linearSourceOf(url), key);
  const cleared = (): boolean => {
    const reading = news.latest?.reading;
    return reading?.kind === 'missing' || (reading?.kind === 'issue' && isSettledIssue(reading.category));
  };
  try {
    await job.wait({ reason: 'dependency', until: null, detail: key }, () => cleared() || Boolean(news.latest?.stale));
    if (!cleared() && news.latest) await sitOutStale(job, news, news.latest);
    return cleared();
  } finally {
    news.stop();
  }
}

export async function awaitBlockers(job: Job): Promise<void> {
  const { blockers = [] } = job.state;
  while (blockers[0]) if (await isCleared(job, blockers[0])) job.event('unblocked', { reason: blockers.shift()?.key });
}

/** Writes the status back. The work never waits on this: after a passing fault, which it gives, a later call tries again. */
export async function tellTracker(job: Job, progress: Progress, atTheEnd = false): Promise<Fault | undefined> {
  const { state, task } = job;
  if (task.issue?.tracker !== 'linear' || state.told === progress) return undefined;
  const telling = attached(`mark ${task.issue.key} ${progress}`)
    .tellTracker(task, progress)
    .catch((error) => ({ fault: { kind: 'outage', message: failureOf(error).message } as Fault }));
  const result = await (atTheEnd ? telling : job.interruptible(() => telling));
  const fault = 'fault' in result ? result.fault : undefined;
  const said = task.events.some((event) => event.type === 'issue_not_updated' && event.progress === progress);
  if (fault && !said) job.event('issue_not_updated', { progress, reason: clip(describeFault(fault), 300) });
  if (fault && fault.kind !== 'refused') return fault;
  state.told = progress;
  return undefined;
}
