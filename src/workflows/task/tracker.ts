// A task's issue: the blockers that it waits for, and the status that is written back.
import { describeFault, type Fault } from '../../domain/remote/fault';
import type { IssueLink, IssueProgress } from '../../domain/remote/issue';
import { linearSourceOf } from '../../domain/remote/poller';
import { isSettledIssue } from '../../domain/remote/readings';
import { clip } from '../../domain/text';
import { failureOf, longActivity } from '../common/activities';
import type { TaskContext } from './context';
import { waitForPollerRecovery, watchRemote } from './remote';

/** One look at a blocker, and a wait if it still blocks. Says whether it is out of the way. */
async function isCleared(context: TaskContext, { key, url }: IssueLink): Promise<boolean> {
  const news = watchRemote(context, linearSourceOf(url), key);
  const cleared = (): boolean => {
    const reading = news.latest?.reading;
    return reading?.kind === 'missing' || (reading?.kind === 'issue' && isSettledIssue(reading.category));
  };
  try {
    await context.wait(
      { reason: 'dependency', until: null, detail: key },
      () => cleared() || Boolean(news.latest?.stale),
    );
    if (!cleared() && news.latest) await waitForPollerRecovery(context, news, news.latest);
    return cleared();
  } finally {
    news.stop();
  }
}

export async function awaitBlockers(context: TaskContext): Promise<void> {
  const { blockers = [] } = context.state;
  while (blockers[0])
    if (await isCleared(context, blockers[0])) context.event({ type: 'unblocked', reason: blockers.shift()?.key });
}

/** Writes the status back. The work never waits on this: after a passing fault, which it gives, a later call tries again. */
export async function updateTracker(
  context: TaskContext,
  progress: IssueProgress,
  atTheEnd = false,
): Promise<Fault | undefined> {
  const { state, task } = context;
  if (task.issue?.tracker !== 'linear' || state.reportedProgress === progress) return undefined;
  const telling = longActivity(`mark ${task.issue.key} ${progress}`)
    .tellTracker(task, progress)
    .catch((error) => ({ fault: { kind: 'outage', message: failureOf(error).message } as Fault }));
  const result = await (atTheEnd ? telling : context.interruptible(() => telling));
  const fault = 'fault' in result ? result.fault : undefined;
  const said = task.events.some((event) => event.type === 'issue_not_updated' && event.progress === progress);
  if (fault && !said) context.event({ type: 'issue_not_updated', progress, reason: clip(describeFault(fault), 300) });
  if (fault && fault.kind !== 'refused') return fault;
  state.reportedProgress = progress;
  return undefined;
}
