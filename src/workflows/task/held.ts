// A task whose profiles are all held back. It sets no timer: the daemon knows the zone, and wakes only what can start.

import type { Refusing } from '../../domain/agent/account';
import { askPerson } from './ask-person';
import type { TaskContext } from './context';
import { leaveGates, releaseSlotAndStack } from './resources';

/** Holds nothing meanwhile, and charges no wait budget. */
export async function waitWhileHeld(
  context: TaskContext,
  { held, candidates, asked = [], generations }: Refusing & Required<Pick<Refusing, 'held'>>,
  ready: () => boolean,
): Promise<void> {
  const { task } = context;
  if (held.question) {
    await askPerson(context, { type: 'policy_escalation', cause: 'budget', reason: held.question });
    return;
  }
  await Promise.all([releaseSlotAndStack(context), leaveGates(context, ...asked)]);
  task.candidates = candidates;
  task.capGenerations = generations;
  await context.wait(held.waiting, ready);
}
