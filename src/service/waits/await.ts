// Blocking on a stored wait until it ends, and delivering its result.

import { LaybyError } from '../../domain/errors';
import type { ProcessId } from '../../domain/process';
import { workflowIdOf } from '../../domain/records';
import { localTime, SECOND } from '../../domain/time';
import { describeWait, formatCursor, WAIT, type Wait, type WaitEvaluation } from '../../domain/wait/wait';
import { retryUntilDone } from '../../engine/temporal/errors';
import { boundConditions, evaluateWait, holdingsOf, markersOf, pendingOf, topicsOf } from '../../engine/waits/evaluate';
import { deliveredWaits, waiters } from '../../engine/waits/waiters';
import type { WaitReceipt } from '../../operations/waits';
import { log } from '../../system/log';
import { identifyFor } from '../../system/processes/identity';
import { blockedBy } from '../blocked-by';
import type { Context } from '../context';
import { outcomeOf } from './receipt';
import { mayYield, unyield, yieldOnWait } from './yield';

/** Returns the wait's record once its conditions have taken their holds. */
export async function waitForHolds({ engine: { view }, signal }: Context, id: string): Promise<Wait> {
  const check = (): Wait | undefined => {
    const { value, open } = view.find('wait', id);
    return open && value.holds === 'taking' ? undefined : value;
  };
  return (await view.until([workflowIdOf('wait', id)], check, { signal })) as Wait;
}

function endOf({ engine }: Context, id: string): WaitEvaluation | undefined {
  const { value: wait, open } = engine.view.find('wait', id);
  if (wait.ending) return wait;
  if (!open) throw new LaybyError('not_allowed', `The wait ${id} was terminated in Temporal.`);
  // A match is derived from stored facts, so it can be returned before it is stored itself.
  // A wait that holds something must release it first.
  const judgement = wait.holds === 'nothing' ? evaluateWait(engine, wait) : wait;
  return judgement.ending ? judgement : undefined;
}

async function waitForEnd(context: Context, wait: Wait): Promise<WaitEvaluation> {
  const { engine, caller, signal } = context;
  const { id, deadline } = wait;
  const setWaiter = (waiter?: { process?: ProcessId }): Promise<unknown> =>
    Promise.all(holdingsOf(engine, wait).map(({ holding, context }) => holding.setWaiter?.(context, waiter)));
  let lastText = '';
  const progressChanges = boundConditions(engine, wait).some(({ condition }) => condition.pendingFacts);
  let lastAdvice: unknown;
  const check = (): WaitEvaluation | undefined => {
    const end = endOf(context, id);
    if (end || (lastText && !progressChanges)) return end;
    const pending = pendingOf(engine, wait, engine.view.get('wait', id)?.matched ?? []);
    const position = pending.map((facts) => facts.position ?? facts.queue_position).find(Boolean);
    const stale = pending.map((facts) => facts.stale as { reason: string } | undefined).find(Boolean);
    const text = `Waiting for ${describeWait(wait)}${position ? `, number ${position} in line` : ''} (wait ${id}, until ${localTime(deadline)}).${stale ? ` The source is stale: ${stale.reason}` : ''}`;
    // The deadline of a resumed wait may be later than the caller's own timeout.
    const patience_ms = Date.parse(deadline) - Date.now() + 2 * SECOND;
    const { stale_advice } = markersOf(engine, wait);
    if (stale_advice && stale_advice !== lastAdvice) context.progress({ notice: String(stale_advice), wait_id: id });
    lastAdvice = stale_advice;
    if (text !== lastText)
      context.progress({ patience_ms, text, wait_id: id, deadline, pending, next_cursor: formatCursor(wait.since) });
    lastText = text;
    return undefined;
  };

  try {
    if (wait.holds !== 'nothing') await setWaiter({ process: identifyFor(caller, caller.pid) });
    const topics = [workflowIdOf('wait', id), ...topicsOf(engine, wait)];
    // The workflow enforces the deadline, so no timer is needed here.
    return (await engine.view.until(topics, check, { signal })) as WaitEvaluation;
  } catch (error) {
    // Keep the waiter attached when the daemon stops: it reconnects to the next daemon.
    if (signal.aborted && !engine.stopping.aborted)
      await setWaiter().catch((cause) => log(`could not hold ${id}`, cause));
    throw error;
  }
}

async function resultOf(context: Context, id: string): Promise<WaitReceipt> {
  const { engine, signal } = context;
  const wait = await waitForHolds(context, id);
  let end = endOf(context, id);
  if (mayYield(context)) {
    if (!end && !evaluateWait(engine, wait).ending) return yieldOnWait(context, wait);
    await unyield(context, id);
  }
  end ??= await waitForEnd(context, wait);

  // Signal the workflow only after the reply is sent: a crash in between repeats a result, and never loses one.
  signal.throwIfAborted();
  const { matched, ending } = end;
  if (engine.view.entry('wait', id)?.open) deliveredWaits.add(id);
  const collect = (): Promise<void> =>
    engine.workflows.signalPaced(
      workflowIdOf('wait', id),
      WAIT.collected,
      { matched, ending } satisfies WaitEvaluation,
      engine.stopping,
    );
  setImmediate(() => void retryUntilDone(`close the wait ${id}`, engine.stopping, collect));
  return outcomeOf(context, wait, end);
}

/** Runs `first`, then awaits the wait. Meanwhile an identical call sees it as taken, and creates its own. */
export async function awaitWait(context: Context, id: string, first?: () => Promise<void>): Promise<WaitReceipt> {
  const calls = waiters.get(id) ?? new Set();
  const call = { within: blockedBy(context) };
  waiters.set(id, calls.add(call));
  try {
    await first?.();
    return await resultOf(context, id);
  } finally {
    calls.delete(call);
    if (calls.size === 0) waiters.delete(id);
  }
}
