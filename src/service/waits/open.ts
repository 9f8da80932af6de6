// `layby wait`: resumes a matching wait, or creates one.
import type { z } from 'zod';
import { LaybyError } from '../../domain/errors';
import { lostItsPlace } from '../../domain/pool/refusals';
import { workflowIdOf } from '../../domain/records';
import { formatDuration, iso } from '../../domain/time';
import { DEFAULT_TIMEOUT_MS, SHORTEST_TIMEOUT_MS, WAIT, type Wait } from '../../domain/wait/wait';
import { withUniqueId } from '../../engine/temporal/own-id';
import { detectDeadlock, refusalOfWait } from '../../engine/waits/deadlocks';
import { evaluateWait, holdingsOf } from '../../engine/waits/evaluate';
import { deliveredWaits, waiters } from '../../engine/waits/waiters';
import { shortTimeoutReason, type WaitReceipt, type waitOperations } from '../../operations/waits';
import type { Context } from '../context';
import { ownerOf } from '../owner';
import { awaitWait } from './await';
import {
  keyOf,
  newWait,
  readCondition,
  requireCursorInFeed,
  resolveAll,
  startCursorOf,
  storeWait,
  waitRequest,
} from './build';
import { outcomeOf } from './receipt';
import { mayYield } from './yield';

type WaitInput = z.output<(typeof waitOperations)['wait']['input']>;

/** Whether its result is useless to a later caller: it was cancelled, or its place or grant has lapsed. */
function isObsolete(engine: Context['engine'], wait: Wait): boolean {
  const { ending, matched } = wait;
  if (ending && 'failure' in ending) return ending.state === 'cancelled' || lostItsPlace(ending.failure);
  const won = holdingsOf(engine, wait).filter(({ context }) => matched.some(({ index }) => index === context.index));
  return ending?.state === 'matched' && won.some(({ holding, context }) => holding.lapsed?.(context));
}

/** The oldest wait with the same terms, no waiter and no delivered result. A task resumes only its own waits. */
function findResumable({ engine, inside }: Context, key: string, since: string | undefined): Wait | undefined {
  return engine.view
    .entries('wait')
    .filter(({ open, id, value }) => open && value.key === key && !waiters.has(id) && !deliveredWaits.has(id))
    .map(({ value }) => value)
    .filter((wait) => wait.host === engine.host && wait.task === inside?.task && wait.given_cursor === since)
    .filter((wait) => !isObsolete(engine, wait))
    .sort((a, b) => (a.created_at < b.created_at ? -1 : 1))[0];
}

function reasonForShortTimeout({ caller }: Context, input: WaitInput): string | undefined {
  const fromEnv = caller.env.LAYBY_ALLOW_SHORT_TIMEOUT?.trim() || undefined;
  const parsed = shortTimeoutReason.optional().safeParse(input.allow_short_timeout ?? fromEnv);
  if (parsed.success) return parsed.data;
  throw new LaybyError('invalid', `LAYBY_ALLOW_SHORT_TIMEOUT: ${parsed.error.issues[0]?.message}.`);
}

const tooShort = (timeout: number): LaybyError =>
  new LaybyError(
    'invalid',
    `A timeout of ${formatDuration(timeout)} is under 2h. A wait ends as soon as it matches, and each one that times out costs a model turn to set up again.`,
    { code: 'timeout_too_short', recovery: 'leave --timeout out, or add --allow-short-timeout REASON' },
  );

export function openWait(input: WaitInput, context: Context): Promise<WaitReceipt> {
  const { engine, caller } = context;
  return withUniqueId(engine.view, waitRequest(context), (id, existing) => {
    const retried = existing ?? engine.view.list('wait').find(({ requests }) => requests.includes(caller.request));
    return retried ? awaitWait(context, retried.id) : resumeOrCreate(id, input, context);
  });
}

async function resumeOrCreate(id: string, input: WaitInput, context: Context): Promise<WaitReceipt> {
  const { engine, config, caller } = context;
  const typed = input.conditions.map(readCondition);
  const owner = ownerOf(caller, input.owner);
  const key = keyOf(owner, typed, input.all);
  const reason = reasonForShortTimeout(context, input);
  const resumable = findResumable(context, key, input.since);
  if (resumable) {
    const workflowId = workflowIdOf('wait', resumable.id);
    return awaitWait(context, resumable.id, async () => {
      await engine.workflows.signalIfOpen(workflowId, WAIT.attached, caller.request);
      if (input.heartbeat !== resumable.heartbeat)
        await engine.workflows.signalIfOpen(workflowId, WAIT.heartbeat, input.heartbeat);
    });
  }

  const { timeout = DEFAULT_TIMEOUT_MS } = input;
  const short = timeout < SHORTEST_TIMEOUT_MS;
  const exempt = reason || input.since !== undefined || typed.every(({ condition }) => condition.dueAt);
  if (short && !exempt) throw tooShort(timeout);
  const since = await startCursorOf(context, input.since);
  if (typed.some(({ condition }) => condition.readsFeed)) requireCursorInFeed(context, since);
  const conditions = await resolveAll(typed, { engine, config, caller, owner, since });
  // The default timeout is extended to cover every timer.
  const timers = typed.map(({ condition }, index) => condition.dueAt?.(conditions[index]?.args) ?? 0);
  const deadline = Math.max(caller.startedAt + timeout, ...(input.timeout === undefined ? timers : []));
  const wait = newWait(context, {
    id,
    owner,
    key,
    conditions,
    since,
    given_cursor: input.since,
    deadline: iso(deadline),
    all: input.all,
    heartbeat: input.heartbeat,
    yields: mayYield(context),
    short_timeout_reason: short ? reason : undefined,
  });

  // A wait that has already matched or failed needs no workflow.
  const first = evaluateWait(engine, wait);
  if (first.ending && first.ending.state !== 'timed_out') return outcomeOf(context, wait, first);
  // Report a deadlock now, before the agent ends its turn.
  const deadlock = wait.yields ? detectDeadlock(engine, wait) : undefined;
  if (deadlock && 'wait' in deadlock.victim && deadlock.victim.wait === id)
    throw LaybyError.from(refusalOfWait(deadlock));
  return awaitWait(context, wait.id, () => storeWait(context, wait));
}
