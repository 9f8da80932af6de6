// What a task holds while it works, and releases whenever it pauses.
import { AGENTS, slotRequest, slotTicket } from '../../domain/task/state';
import { shortActivity } from '../common/activities';
import { replayFirstReleaseTimer } from '../common/first-release';
import type { TaskContext } from './context';
import { lacksStack, releaseStack, takeStack } from './stack';

/** Joins the line for an agent slot, or checks its existing place. It does not wait. Says whether a pause keeps it in line. */
export async function requestSlot(context: TaskContext): Promise<boolean> {
  if (context.slot === 'held') return false;
  // Joining again moves its ticket to the place for its new priority.
  const isInPlace = context.slot === 'asked' && context.slotPriority === context.task.priority;
  context.slotPriority = context.task.priority;
  const ticket = slotTicket(context.task.id);
  let place = isInPlace ? await shortActivity('agent slot').placeInPool(AGENTS, ticket) : undefined;
  if (!place || place.state === 'gone') {
    context.slot = 'maybe';
    place = await shortActivity('agent slot').joinPool(AGENTS, slotRequest(context.task));
  }
  context.firstRelease.recordGates(place);
  context.slot = place.state === 'granted' ? 'held' : 'asked';
  return context.slot === 'asked' && place.paused === true;
}

export const holdsSlotAndStack = (context: TaskContext, withStack: boolean): boolean =>
  context.slot === 'held' && !(withStack && lacksStack(context));

/** Waits for all that a run needs: the stack first, which is kept meanwhile, and then the slot. */
export async function acquireSlotAndStack(context: TaskContext, withStack = true): Promise<void> {
  let isPaused = false;
  const mustWaitForStack = (): boolean => withStack && !isPaused && lacksStack(context);
  for (;;) {
    // Whoever has the stack's units may be waiting for this task's slot.
    while (mustWaitForStack()) await takeStack(context, () => releaseSlot(context));
    const seenNudges = context.nudges;
    isPaused = await requestSlot(context);
    if (isPaused && context.state.lease) await releaseStack(context);
    if (context.slot === 'held' && !mustWaitForStack()) return;
    await context.wait(
      { reason: 'agent_slot', until: null },
      () => context.nudges !== seenNudges || mustWaitForStack(),
    );
  }
}

export async function releaseSlotAndStack(context: TaskContext): Promise<void> {
  await Promise.all([releaseSlot(context), releaseStack(context)]);
}

export async function releaseSlot(context: TaskContext): Promise<void> {
  const { state, slot } = context;
  context.slot = 'none';
  if (slot === 'none' && !context.firstRelease.startedOnFirstRelease) return;
  if (slot === 'held') await replayFirstReleaseTimer();
  state.runs = await shortActivity('free the agent slot').leaveSlot(context.task.id, state.runs, slot !== 'none');
}

/** Gives up the task's turn at each account's gate but `except`, so that another task can probe. */
export async function leaveGates(context: TaskContext, ...except: string[]): Promise<void> {
  for (const account of [...context.gates].filter((name) => !except.includes(name))) {
    context.gates.delete(account);
    await shortActivity(`stop waiting for ${account}`).tellGate(account, { do: 'withdraw', task: context.task.id });
  }
}

/** Releases everything that the task holds, before a wait that may be long. */
export async function releaseEverything(context: TaskContext): Promise<void> {
  await Promise.all([releaseSlotAndStack(context), leaveGates(context)]);
}
