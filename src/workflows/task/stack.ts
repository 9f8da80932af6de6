// The lease that `task.stack` gives a task's agents and its `check`.
import { ApplicationFailure, uuid4 } from '@temporalio/workflow';
import type { Lease, LeaseStatus } from '../../domain/lease/lease';
import { type StepInput, stepInput } from '../../domain/task/activity-inputs';
import { WORKTREE_GONE } from '../../domain/task/state';
import { shortActivity } from '../common/activities';
import { replayFirstReleaseTimer } from '../common/first-release';
import type { TaskContext } from './context';

export const ENDED_STATES: LeaseStatus[] = ['reaped', 'reap_failed'];

export const lacksStack = ({ state, stackLoss }: TaskContext): boolean =>
  state.frozen.stack !== undefined && (!stackLoss || stackLoss.match !== undefined);

function forgetLease(context: TaskContext): void {
  context.stackLoss?.stop();
  context.stackLoss = undefined;
  context.state.lease = undefined;
}

export async function waitForLeaseState(
  context: TaskContext,
  { id, stack }: Lease,
  states: LeaseStatus[],
): Promise<Lease> {
  const watching = context.publisher.watch('lease', id, { where: { state: states } });
  try {
    await context.wait(
      { reason: 'stack', until: null, detail: `${stack}, lease ${id}` },
      () => watching.match !== undefined,
    );
    return watching.match?.value as Lease;
  } finally {
    watching.stop();
  }
}

/** Asks for the stack of `input`, and waits until that is up or has ended, or until the lease in its way has. */
async function claimStack(
  context: TaskContext,
  input: StepInput,
  beforeWaiting: () => Promise<void>,
): Promise<{ lease: Lease; inTheWay: boolean }> {
  const { lease, inTheWay } = await shortActivity('ask for the stack').claimTaskStack(input, uuid4());
  if (lease.state === 'active') return { lease, inTheWay };
  await beforeWaiting();
  const states: LeaseStatus[] = inTheWay ? ENDED_STATES : ['active', ...ENDED_STATES];
  return { lease: await waitForLeaseState(context, lease, states), inTheWay };
}

/** A stack for another checkout than the task's, once it is up or has failed. */
export async function awaitLease(
  context: TaskContext,
  input: StepInput,
  beforeWaiting: () => Promise<void>,
): Promise<Lease> {
  for (;;) {
    const { lease, inTheWay } = await claimStack(context, input, beforeWaiting);
    if (!inTheWay || lease.state !== 'reaped') return lease;
  }
}

/** One attempt to bring the task's stack up. Throws if the stack cannot come up, so that a person is asked. */
export async function takeStack(context: TaskContext, beforeWaiting: () => Promise<void>): Promise<void> {
  forgetLease(context);
  const { lease, inTheWay } = await claimStack(context, stepInput(context.state), beforeWaiting);
  const { id, ports, project, stack, state, ended, leftovers } = lease;
  if (state === 'active') {
    context.state.lease = { id, ports, project };
    context.stackLoss = context.publisher.watch('lease', id, { where: { state: ['reaping', ...ENDED_STATES] } });
    return;
  }
  if (state === 'reaped' && (inTheWay || ended?.cause === 'unhealthy')) return;
  if (state === 'reaped' && ended?.cause === 'worktree_gone')
    throw ApplicationFailure.nonRetryable(ended.reason, 'LaybyError', WORKTREE_GONE);
  const problem = state === 'reaped' ? ended?.reason : `its teardown is not proven (${leftovers.join('; ')})`;
  const message = `The stack "${stack}" is not up: ${problem}. See \`layby stack status ${id}\`, fix the cause, then resume.`;
  throw ApplicationFailure.nonRetryable(message, 'LaybyError', { kind: 'not_allowed', code: 'STACK_NOT_UP', message });
}

/** Lets the stack go idle, or gives up the place in line for it. */
export async function releaseStack(context: TaskContext): Promise<void> {
  if (context.state.frozen.stack === undefined) return;
  if (context.state.lease) await replayFirstReleaseTimer();
  forgetLease(context);
  await shortActivity('let the stack go idle').releaseTaskStack(stepInput(context.state));
}

/** After a failure: whether the stack was taken away or has died, as in a reboot. The next run then gets a new one. */
export async function lostStack(context: TaskContext): Promise<boolean> {
  const { lease, retries } = context.state;
  // Check health only on the first failure: a stack that dies twice in a row was probably killed by the work itself.
  if (
    !lease ||
    (await context.interruptible(() => shortActivity('look at the stack').keepsLease(lease.id, retries === 0)))
  )
    return false;
  forgetLease(context);
  return true;
}
