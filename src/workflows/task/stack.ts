// The lease that `task.stack` gives a task's agents and its `check`.
import { ApplicationFailure, uuid4 } from '@temporalio/workflow';
import type { Lease, LeaseStatus } from '../../domain/lease';
import { stepInput } from '../../domain/task-inputs';
import { WORKTREE_GONE } from '../../domain/task-state';
import { quick } from '../kit/activities';
import { replayStoringTimer } from '../kit/released';
import type { Job } from './job';

const RESTED: LeaseStatus[] = ['reaped', 'reap_failed'];

export const lacksStack = ({ state, stackLoss }: Job): boolean =>
  state.frozen.stack !== undefined && (!stackLoss || stackLoss.match !== undefined);

function forget(job: Job): void {
  job.stackLoss?.stop();
  job.stackLoss = undefined;
  job.state.lease = undefined;
}

async function leaseOnceIn(job: Job, { id, stack }: Lease, states: LeaseStatus[]): Promise<Lease> {
  const watching = job.publisher.watch('lease', id, { where: { state: states } });
  try {
    await job.wait(
      { reason: 'stack', until: null, detail: `${stack}, lease ${id}` },
      () => watching.match !== undefined,
    );
    return watching.match?.value as Lease;
  } finally {
    watching.stop();
  }
}

/** One attempt to have the stack up for this task. A stack that will not come up is thrown, for a person to see. */
export async function takeStack(job: Job, beforeWaiting: () => Promise<void>): Promise<void> {
  forget(job);
  let { lease, inTheWay } = await quick('ask for the stack').claimTaskStack(stepInput(job.state), uuid4());
  if (lease.state !== 'active') {
    await beforeWaiting();
    lease = await leaseOnceIn(job, lease, inTheWay ? RESTED : ['active', ...RESTED]);
  }
  const { id, ports, project, stack, state, ended, leftovers } = lease;
  if (state === 'active') {
    job.state.lease = { id, ports, project };
    job.stackLoss = job.publisher.watch('lease', id, { where: { state: ['reaping', ...RESTED] } });
    return;
  }
  if (state === 'reaped' && (inTheWay || ended?.cause === 'unhealthy')) return;
  if (state === 'reaped' && ended?.cause === 'worktree_gone')
    throw ApplicationFailure.nonRetryable(ended.reason, 'LaybyError', WORKTREE_GONE);
  const problem = state === 'reaped' ? ended?.reason : `its teardown is not proven (${leftovers.join('; ')})`;
  throw ApplicationFailure.nonRetryable(
    `The stack "${stack}" is not up: ${problem}. See \`layby stack status ${id}\`, fix the cause, then resume.`,
  );
}

/** Lets the stack go idle, or gives up the place in line for it. */
export async function releaseStack(job: Job): Promise<void> {
  if (job.state.frozen.stack === undefined) return;
  if (job.state.lease) await replayStoringTimer();
  forget(job);
  await quick('let the stack go idle').releaseTaskStack(stepInput(job.state));
}

/** After a failure: whether the stack was taken away or has died, as in a reboot. The next run then gets a new one. */
export async function lostStack(job: Job): Promise<boolean> {
  const { lease, retries } = job.state;
  // A stack that is found dead twice running is likelier to have been killed by the work, which its developer must hear.
  if (!lease || (await job.interruptible(() => quick('look at the stack').keepsLease(lease.id, retries === 0))))
    return false;
  forget(job);
  return true;
}
