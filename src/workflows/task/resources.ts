// What a task holds while it works, and gives back whenever it stands still.
import { AGENTS, slotRequest, slotTicket } from '../../domain/task-state';
import { quick } from '../kit/activities';
import { replayStoringTimer } from '../kit/released';
import type { Job } from './job';
import { lacksStack, releaseStack, takeStack } from './stack';

/** Joins the line for an agent slot, or looks at the place already taken. It does not wait. */
export async function requestSlot(job: Job): Promise<void> {
  if (job.slot === 'held') return;
  const ticket = slotTicket(job.task.id);
  let place = job.slot === 'asked' ? await quick('agent slot').placeInPool(AGENTS, ticket) : undefined;
  if (!place || place.state === 'gone') {
    job.slot = 'maybe';
    place = await quick('agent slot').joinPool(AGENTS, slotRequest(job.task));
  }
  job.firstRelease.hear(place);
  job.slot = place.state === 'granted' ? 'held' : 'asked';
}

export const holdsAll = (job: Job): boolean => job.slot === 'held' && !lacksStack(job);

/** Waits for all that a run needs: the stack first, which is kept meanwhile, and then the slot. */
export async function occupy(job: Job, withStack = true): Promise<void> {
  const mustWaitForStack = (): boolean => withStack && lacksStack(job);
  for (;;) {
    // Whoever has the stack's units may be waiting for this task's slot.
    while (mustWaitForStack()) await takeStack(job, () => freeSlot(job));
    const seen = job.nudges;
    await requestSlot(job);
    if (job.slot === 'held' && !mustWaitForStack()) return;
    await job.wait({ reason: 'agent_slot', until: null }, () => job.nudges !== seen || mustWaitForStack());
  }
}

export async function vacate(job: Job): Promise<void> {
  await Promise.all([freeSlot(job), releaseStack(job)]);
}

export async function freeSlot(job: Job): Promise<void> {
  const { state, slot } = job;
  job.slot = 'none';
  if (slot === 'none' && !job.firstRelease.began) return;
  if (slot === 'held') await replayStoringTimer();
  state.runs = await quick('free the agent slot').leaveSlot(job.task.id, state.runs, slot !== 'none');
}

/** Gives up the task's turn at each account's gate but `except`, so that another task can probe. */
export async function leaveGates(job: Job, except?: string): Promise<void> {
  for (const account of [...job.gates].filter((name) => name !== except)) {
    job.gates.delete(account);
    await quick(`stop waiting for ${account}`).tellGate(account, { do: 'withdraw', task: job.task.id });
  }
}

/** Gives back all that the task holds, for a wait that may be long. */
export async function standStill(job: Job): Promise<void> {
  await Promise.all([vacate(job), leaveGates(job)]);
}
