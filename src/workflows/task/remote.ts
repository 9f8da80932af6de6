// How a task handles faults of GitHub, Linear and git remotes. None of them costs an agent run.
import { backoff } from '../../domain/backoff';
import { describeFault, type Fault, type RemoteResult } from '../../domain/remote/fault';
import type { PollResult, PollSource } from '../../domain/remote/poller';
import type { TaskState } from '../../domain/task/state';
import type { Waiting } from '../../domain/task/task';
import { iso } from '../../domain/time';
import { PollerWatch } from '../common/poller-watch';
import { type ActionRequest, askPersonUnless } from './ask-person';
import type { ActionAnswer, TaskContext } from './context';

export const backoffEnd = (state: TaskState, fault: Fault, failures: number): number =>
  Math.max(Date.now() + backoff(state.limits, failures), ('until' in fault && fault.until) || 0);

/** Sets the back-off that the task waits for before its next step. */
export function backOff({ state }: TaskContext, fault: Exclude<Fault, { kind: 'refused' }>): void {
  state.backoff = { reason: fault.kind, until: backoffEnd(state, fault, ++state.backoffsInRow), detail: fault.message };
}

/** A call's value. After a fault it gives nothing: a back-off has been set, or a person has been asked. */
export async function unlessFault<T>(
  context: TaskContext,
  result: RemoteResult<T>,
  isObsolete?: () => boolean,
): Promise<T | undefined> {
  const { state } = context;
  if ('value' in result) {
    state.backoffsInRow = 0;
    return result.value;
  }
  const { fault } = result;
  if (fault.kind === 'refused') await escalateFault(context, fault, isObsolete);
  else backOff(context, fault);
  return undefined;
}

/** `unlessFault` for a call that an operator need not wait for. */
export const awaitRemoteCall = async <T>(
  context: TaskContext,
  call: Promise<RemoteResult<T>>,
  isObsolete?: () => boolean,
): Promise<T | undefined> => unlessFault(context, await context.unlessInterrupted(call), isObsolete);

/** Asks a person, and withdraws the question if the remote state changes first. */
export async function askUntilObsolete(
  context: TaskContext,
  question: ActionRequest,
  isObsolete: () => boolean,
): Promise<ActionAnswer | undefined> {
  const answer = await askPersonUnless(context, question, isObsolete);
  if (!answer) context.event({ type: 'withdrawn', action: question.type });
  return answer;
}

async function escalateFault(context: TaskContext, fault: Fault, isObsolete = (): boolean => false): Promise<void> {
  await askUntilObsolete(
    context,
    { type: 'policy_escalation', cause: 'remote', reason: `${describeFault(fault)} Then resume.` },
    isObsolete,
  );
  // That `resume` was not about an account's cap.
  context.state.pendingResume = undefined;
}

/** Follows a target with the task's own login. */
export const watchRemote = (
  context: TaskContext,
  source: PollSource,
  target: string,
  onResult?: (polled: PollResult) => void,
): PollerWatch =>
  new PollerWatch(context.publisher, context.task.host, { source, target, env: `task-${context.task.id}` }, onResult);

/** Waits for the next poll result of an unreadable source, or until an operator says to try at once. */
export async function waitForPollerRecovery(
  context: TaskContext,
  watch: PollerWatch,
  { stale }: PollResult,
): Promise<void> {
  if (!stale) return;
  if (stale.kind === 'refused') return escalateFault(context, stale, () => !watch.latest?.stale);
  const [seen, nudges] = [watch.latest, context.nudges];
  const waiting: Waiting = { reason: stale.kind, until: stale.until ? iso(stale.until) : null, detail: stale.message };
  await context.wait(waiting, () => watch.latest !== seen || context.nudges !== nudges);
  context.state.pendingResume = undefined;
}
