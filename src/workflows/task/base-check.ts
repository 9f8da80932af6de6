// Finds out whether `check` fails on the base too.

import { ActivityFailure, patched } from '@temporalio/workflow';
import { type BaseCheck, type StepInput, stepInput } from '../../domain/task/activity-inputs';
import type { RunningStep } from '../../domain/task/task';
import { longActivity, shortActivity } from '../common/activities';
import { replaysFirstRelease } from '../common/first-release';
import type { TaskContext } from './context';
import { acquireSlotAndStack, releaseSlot } from './resources';
import { beginRun, giveWay } from './runs';
import { awaitLease, ENDED_STATES, releaseStack, waitForLeaseState } from './stack';

const UNKNOWN: BaseCheck = { result: 'unknown' };

async function runOnBase<T extends object>(context: TaskContext, start: (step: RunningStep) => Promise<T>): Promise<T> {
  const step = beginRun(context, { kind: 'baseline' });
  context.publish();
  const result = await context.interruptible(() => start(step));
  if ('held' in result && result.held) {
    await giveWay(context);
    await acquireSlotAndStack(context, false);
    return runOnBase(context, start);
  }
  context.task.running = null;
  // It may have lent its slot.
  context.slot = 'maybe';
  return result;
}

function runCheck(context: TaskContext, lease?: StepInput['lease']): Promise<BaseCheck> {
  const { state } = context;
  const { setup, check, check_retries: retries } = state.limits;
  const limitMs = setup + check * (retries + 1);
  const input = { ...stepInput(state), lease };
  return runOnBase(context, (step) => longActivity('check the base').checkBase(input, { step, retries, limitMs }));
}

/** The task's stack runs the task's code and holds its data, so the base gets one of its own. */
async function checkWithStack(context: TaskContext): Promise<BaseCheck> {
  const { state } = context;
  const input = { ...stepInput(state), lease: undefined };
  const prepared = await runOnBase(context, (step) =>
    longActivity('set up the base').prepareBase(input, { step, limitMs: 2 * state.limits.setup, retries: 0 }),
  );
  if ('result' in prepared) return prepared;

  // The pool may have room for only one of the two.
  await releaseStack(context);
  const inCheckout = { ...input, task: { ...input.task, worktree: prepared.checkout } };
  const lease = await awaitLease(context, inCheckout, () => releaseSlot(context)).catch((error) =>
    // The base may lack a file that the stack is made from.
    error instanceof ActivityFailure ? undefined : Promise.reject(error),
  );
  let outcome = UNKNOWN;
  if (lease?.state === 'active') {
    const { id, ports, project } = lease;
    await acquireSlotAndStack(context, false);
    outcome = await runCheck(context, { id, ports, project });
    // The base's stack ends with this, and its teardown needs the checkout.
    await Promise.all([releaseStack(context), releaseSlot(context)]);
    await waitForLeaseState(context, lease, ENDED_STATES);
  }
  await shortActivity('clear the base away').clearBase(input);
  return outcome;
}

export async function checkBase(context: TaskContext): Promise<BaseCheck> {
  const hasStack = context.state.frozen.stack !== undefined;
  if (replaysFirstRelease() || (hasStack && !patched('a stack for the base'))) return UNKNOWN;
  const base = await (hasStack ? checkWithStack(context) : runCheck(context));
  context.event({ type: 'base_checked', result: base.result });
  return base;
}
