// Waiting in line, the same for a lock and for a stack.

import type { Incident } from '../../domain/caller';
import { LaybyError } from '../../domain/errors';
import { poolNameOf } from '../../domain/pool/messages';
import { HOLD_ENDED, MAX_BYTES, MAX_PLACES, QUEUE_FULL } from '../../domain/pool/queue';
import { placeGone } from '../../domain/pool/refusals';
import { type QueueFields, queueFieldsOf } from '../../domain/pool/report';
import type { Ticket } from '../../domain/pool/ticket';
import { workflowIdOf } from '../../domain/records';
import { localTime } from '../../domain/time';
import { log } from '../../system/log';
import type { Context } from '../context';

export interface LineWait {
  pool: string;
  ticket: string;
  deadline: number;
  holdMs: number;
  /** The command that resumes the place. */
  recovery: string;
  /** Further fields for a failure's receipt. */
  fields?: Record<string, unknown>;
  /** Passes the place to the caller's task. Called when an agent has waited in line for `yield_after`. */
  yieldPlace?(): Promise<never>;
  /** `check` also runs whenever `topic` changes, and throws to end the wait. */
  alsoWatch?: { topic: string; check(): void };
}

/** The outages that occurred during this call, if any. */
export function incidentOf({ caller, engine }: Context): Incident | undefined {
  const temporalOutages = engine.outages.filter(({ to }) => !to || Date.parse(to) > caller.startedAt);
  const outages = [...caller.outages, ...temporalOutages].slice(-5);
  return outages.length > 0 ? { outages } : undefined;
}

export const queueFields = (context: Context, pool: string, ticket: string): QueueFields & { incident?: Incident } => ({
  ...queueFieldsOf(poolNameOf(pool), context.engine.pools.line(pool), ticket, Date.now()),
  incident: incidentOf(context),
});

/** Refuses a request that could never be granted. */
export function requireRoomFor({ engine }: Context, pool: string, units: number): void {
  const { capacity } = engine.pools.line(pool).settings;
  if (units <= capacity) return;
  const message = `${units} units were asked of "${poolNameOf(pool)}", which has ${capacity}; ask for fewer or raise its capacity in config.yaml.`;
  throw new LaybyError('invalid', message, { code: 'OVER_CAPACITY' });
}

/** The current ticket; throws if it has left the queue. */
export function requireTicket({ engine }: Context, pool: string, id: string, fields?: LineWait['fields']): Ticket {
  const line = engine.pools.line(pool);
  const ticket = line.get(id);
  if (ticket) return ticket;
  const why = line.whyGone(id) ?? 'it was given up';
  if (why === QUEUE_FULL) {
    const message = `The line for "${poolNameOf(pool)}" is full (${MAX_PLACES} places, or ${MAX_BYTES / 1e6} MB with their owners and purposes).`;
    throw new LaybyError('invalid', message, { code: 'QUEUE_FULL', fields });
  }
  throw LaybyError.from({ ...placeGone(poolNameOf(pool), why), fields });
}

/** Waits for a ticket's grant. At the deadline, or if the caller goes away, the place is held. */
export async function waitInLine(
  context: Context,
  { pool, ticket, deadline, holdMs, recovery, fields, yieldPlace, alsoWatch }: LineWait,
): Promise<Ticket> {
  const { engine, signal, caller, config, inside } = context;
  const yieldAt = inside?.agent && yieldPlace ? caller.startedAt + config.waits.yield_after : deadline;
  const name = poolNameOf(pool);
  const hold = (): Promise<unknown> => engine.pools.apply(pool, { do: 'hold', id: ticket, forMs: holdMs });
  let reportedPosition: number | undefined;
  const granted = (): Ticket | undefined => {
    alsoWatch?.check();
    const current = requireTicket(context, pool, ticket, fields);
    if (current.standing.state === 'granted') return current;
    const position = engine.pools.line(pool).position(ticket);
    if (position !== reportedPosition)
      context.progress({
        text: `Waiting for ${name}: number ${position} in line.`,
        queue_position: position,
        ...fields,
      });
    reportedPosition = position;
    return undefined;
  };

  try {
    const topics = [workflowIdOf('pool', pool), ...(alsoWatch ? [alsoWatch.topic] : [])];
    const grant = await engine.view.until(topics, granted, {
      signal,
      deadline: Math.min(deadline, yieldAt),
    });
    if (grant) return grant;
  } catch (error) {
    // Do not hold the place when the daemon stops: the waiter reconnects to the next daemon.
    if (signal.aborted && !engine.stopping.aborted)
      await hold().catch((cause) => log(`could not hold ${ticket}`, cause));
    throw error;
  }

  if (yieldPlace && yieldAt < deadline) return yieldPlace();
  await hold();
  // A short hold may have ended already.
  const lapsed = engine.pools.line(pool).whyGone(ticket) === HOLD_ENDED;
  const lateGrant = !lapsed && granted();
  if (lateGrant) return lateGrant;
  const queue = queueFields(context, pool, ticket);
  const cause = queue.incident
    ? 'the wait ran through an outage'
    : `${queue.unit_ledger.used} of ${queue.unit_ledger.capacity} in use`;
  const held =
    holdMs > 0 && !lapsed
      ? ` The place, number ${queue.queue_position}, is held until ${localTime(queue.queue_hold?.until ?? 0)}.`
      : '';
  const message = `The deadline passed while waiting for "${name}" (${cause}).${held}`;
  throw new LaybyError('deadline', message, { code: 'PARK_DEADLINE', recovery, fields: { ...fields, ...queue } });
}
