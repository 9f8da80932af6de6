// Sleeping on a stored wait until it ends, and handing its result over.

import { LaybyError } from '../../domain/errors';
import type { ProcessId } from '../../domain/process';
import { workflowIdOf } from '../../domain/records';
import { localTime, SECOND } from '../../domain/time';
import { describeWait, formatCursor, type Judgement, WAIT, type Wait } from '../../domain/wait/wait';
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

/** The record once its conditions hold what they need. */
export async function untilHolding({ engine: { view }, signal }: Context, id: string): Promise<Wait> {
  const look = (): Wait | undefined => {
    const { value, open } = view.find('wait', id);
    return open && value.holds === 'taking' ? undefined : value;
  };
  return (await view.until([workflowIdOf('wait', id)], look, { signal })) as Wait;
}

function endOf({ engine }: Context, id: string): Judgement | undefined {
  const { value: wait, open } = engine.view.find('wait', id);
  if (wait.ending) return wait;
  if (!open) throw new LaybyError('not_allowed', `The wait ${id} was terminated in Temporal.`);
  // A match follows from what Temporal has stored, so it need not be stored itself before the waiter hears of it.
  // But what the wait holds must first be given back.
  const judgement = wait.holds === 'nothing' ? evaluateWait(engine, wait) : wait;
  return judgement.ending ? judgement : undefined;
}

async function sleepOn(context: Context, wait: Wait): Promise<Judgement> {
  const { engine, caller, signal } = context;
  const { id, deadline } = wait;
  const tell = (waiter?: { process?: ProcessId }): Promise<unknown> =>
    Promise.all(holdingsOf(engine, wait).map(({ holding, context }) => holding.attend?.(context, waiter)));
  let said = '';
  const moves = boundConditions(engine, wait).some(({ condition }) => condition.pendingFacts);
  let advised: unknown;
  const look = (): Judgement | undefined => {
    const end = endOf(context, id);
    if (end || (said && !moves)) return end;
    const pending = pendingOf(engine, wait, engine.view.get('wait', id)?.matched ?? []);
    const position = pending.map((facts) => facts.position ?? facts.queue_position).find(Boolean);
    const stale = pending.map((facts) => facts.stale as { reason: string } | undefined).find(Boolean);
    const text = `Waiting for ${describeWait(wait)}${position ? `, number ${position} in line` : ''} (wait ${id}, until ${localTime(deadline)}).${stale ? ` The source is stale: ${stale.reason}` : ''}`;
    // The deadline of a resumed wait may be later than the caller's own timeout.
    const patience_ms = Date.parse(deadline) - Date.now() + 2 * SECOND;
    const { stale_advice } = markersOf(engine, wait);
    if (stale_advice && stale_advice !== advised) context.progress({ notice: String(stale_advice), wait_id: id });
    advised = stale_advice;
    if (text !== said)
      context.progress({ patience_ms, text, wait_id: id, deadline, pending, next_cursor: formatCursor(wait.since) });
    said = text;
    return undefined;
  };

  try {
    if (wait.holds !== 'nothing') await tell({ process: identifyFor(caller, caller.pid) });
    const topics = [workflowIdOf('wait', id), ...topicsOf(engine, wait)];
    // The workflow keeps the deadline, so a sleeping waiter has no timer.
    return (await engine.view.until(topics, look, { signal })) as Judgement;
  } catch (error) {
    // When the daemon ends, its waiters do not: they come back to the next one.
    if (signal.aborted && !engine.stopping.aborted) await tell().catch((cause) => log(`could not hold ${id}`, cause));
    throw error;
  }
}

async function resultOf(context: Context, id: string): Promise<WaitReceipt> {
  const { engine, signal } = context;
  const wait = await untilHolding(context, id);
  let end = endOf(context, id);
  if (mayYield(context)) {
    if (!end && !evaluateWait(engine, wait).ending) return yieldOnWait(context, wait);
    await unyield(context, id);
  }
  end ??= await sleepOn(context, wait);

  // Temporal is told only after the answer has left: a crash in between repeats a result, and never loses one.
  signal.throwIfAborted();
  const { matched, ending } = end;
  if (engine.view.entry('wait', id)?.open) deliveredWaits.add(id);
  const collect = (): Promise<void> =>
    engine.workflows.signalPaced(
      workflowIdOf('wait', id),
      WAIT.collected,
      { matched, ending } satisfies Judgement,
      engine.stopping,
    );
  setImmediate(() => void retryUntilDone(`close the wait ${id}`, engine.stopping, collect));
  return outcomeOf(context, wait, end);
}

/** Waits on a wait, after doing `first`. From now on an equal call finds it taken, and makes a wait of its own. */
export async function awaitWait(context: Context, id: string, first?: () => Promise<void>): Promise<WaitReceipt> {
  const present = waiters.get(id) ?? new Set();
  const call = { within: blockedBy(context) };
  waiters.set(id, present.add(call));
  try {
    await first?.();
    return await resultOf(context, id);
  } finally {
    present.delete(call);
    if (present.size === 0) waiters.delete(id);
  }
}
