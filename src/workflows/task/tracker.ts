// A task's issue: the blockers that it waits for, and the status that is written back.
import { describeFault, type Fault } from '../../domain/remote/fault';
import type { IssueLink, IssueProgress } from '../../domain/remote/issue';
import { linearSourceOf } from '../../domain/remote/poller';
import { isSettledIssue } from '../../domain/remote/readings';
import { clip } from '../../domain/text';
import { failureOf, longActivity } from '../common/activities';
import type { TaskContext } from './context';
import { waitForPollerRecovery, watchRemote } from './remote';

/** Checks a blocker, and waits if it still blocks. Returns whether it is cleared. */
async function isCleared(context: TaskContext, { key, url }: IssueLink): Promise<boolean> {
  const watch = watchRemote(context, linearSourceOf(url), key);
  const cleared = (): boolean => {
    const reading = watch.latest?.reading;
    return reading?.kind === 'missing' || (reading?.kind === 'issue' && isSettledIssue(reading.category));
  };
  try {
    await context.wait(
      { reason: 'dependency', until: null, detail: key },
      () => cleared() || Boolean(watch.latest?.stale),
    );
    if (!cleared() && watch.latest) await waitForPollerRecovery(context, watch, watch.latest);
    return cleared();
  } finally {
    watch.stop();
  }
}

export async function awaitBlockers(context: TaskContext): Promise<void> {
  const { blockers = [] } = context.state;
  while (blockers[0])
    if (await isCleared(context, blockers[0])) context.event({ type: 'unblocked', reason: blockers.shift()?.key });
}

/** Reports progress to the tracker. A transient fault is returned without blocking work, and a later call retries. */
export async function updateTracker(
  context: TaskContext,
  progress: IssueProgress,
  atTheEnd = false,
): Promise<Fault | undefined> {
  const { state, task } = context;
  if (task.issue?.tracker !== 'linear' || state.reportedProgress === progress) return undefined;
  const reporting = longActivity(`mark ${task.issue.key} ${progress}`)
    .tellTracker(task, progress)
    .catch((error) => ({ fault: { kind: 'outage', message: failureOf(error).message } as Fault }));
  const result = await (atTheEnd ? reporting : context.interruptible(() => reporting));
  const fault = 'fault' in result ? result.fault : undefined;
  const alreadyRecorded = task.events.some(
    (event) => event.type === 'issue_not_updated' && event.progress === progress,
  );
  if (fault && !alreadyRecorded)
    context.event({ type: 'issue_not_updated', progress, reason: clip(describeFault(fault), 300) });
  if (fault && fault.kind !== 'refused') return fault;
  state.reportedProgress = progress;
  return undefined;
}
