import { z } from 'zod';
import { name } from '../../../config/fields';
import { LaybyError } from '../../../domain/errors';
import type { Line } from '../../../domain/pool/line';
import { poolNameOf } from '../../../domain/pool/messages';
import { freeUnits } from '../../../domain/pool/queue';
import { placeGone } from '../../../domain/pool/refusals';
import type { Amendment, Ticket } from '../../../domain/pool/ticket';
import { workflowIdOf } from '../../../domain/records';
import { iso } from '../../../domain/time';
import { nodeId } from '../../../domain/wait/node-ids';
import { LONGEST_TIMEOUT_MS } from '../../../domain/wait/wait';
import { findHost } from '../../fleet/hosts';
import { type ConditionContext, type ConditionMatch, defineCondition, type Holding } from './condition';
import { wholeNumber, yesOrNo } from './keys';
import { isCurrent, poolStaleMarkers } from './sources';

interface Args {
  pool: string;
  lane?: number;
  /** For a claim: the lock's maximum age once acquired, and its ticket if the caller already holds it. */
  claim?: { maxAgeMs: number; held?: string };
}

const ticketOf = ({ claim }: Args, { wait, index }: ConditionContext): string =>
  claim?.held ?? `claim-${wait.id}-${index}`;

const onLane = ({ standing }: Ticket, lane: number | undefined): boolean =>
  standing.state === 'granted' && (lane === undefined || standing.lane === lane);

function isFree(line: Line, lane: number | undefined): boolean {
  return freeUnits(line) > 0 && (lane === undefined || ![...line.holders.values()].some((held) => onLane(held, lane)));
}

function requireLane({ pools }: ConditionContext['engine'], { pool, lane = 0 }: Args): void {
  const { capacity } = pools.line(pool).settings;
  if (lane <= capacity) return;
  const message = `"${poolNameOf(pool)}" has no lane ${lane}; its capacity is ${capacity}.`;
  throw new LaybyError('invalid', message, { code: 'OVER_CAPACITY' });
}

/** The grant of a ticket that was in line. Throws if it has left. */
export function grantOf({ engine }: ConditionContext, pool: string, id: string): ConditionMatch | undefined {
  const [line, lockName] = [engine.pools.line(pool), poolNameOf(pool)];
  const standing = line.get(id)?.standing;
  const why = line.whyGone(id);
  if (why) throw LaybyError.from(placeGone(lockName, why));
  if (standing?.state !== 'granted') return undefined;
  return { facts: { name: lockName, ticket: id, lane: standing.lane, granted_at: iso(standing.at) } };
}

/** A claim is a ticket in the lock's line. It is tied to the wait until that ends, then becomes an acquired lock. */
const claimHolding = (args: Args, { maxAgeMs, held }: NonNullable<Args['claim']>): Holding => ({
  async take(context) {
    const { id, owner, host, task } = context.wait;
    if (held) return;
    await context.engine.pools.apply(args.pool, {
      do: 'join',
      ticket: {
        id: ticketOf(args, context),
        kind: 'claim',
        owner,
        host,
        task,
        units: 1,
        priority: 'normal',
        lane: args.lane,
        workflow: workflowIdOf('wait', id),
        purpose: `wait ${id}`,
      },
    });
  },
  async release(context, kept) {
    const [{ pools }, id] = [context.engine, ticketOf(args, context)];
    // If the owner has requested the ticket again, it is now an acquired lock, which only the owner releases.
    const set: Amendment = { maxAgeMs, ...(held && { kind: 'acquire' }) };
    await pools.settled(args.pool);
    if (kept) await pools.apply(args.pool, { do: 'amend', id, set, unset: ['workflow', 'waiter'] });
    else if (!held && pools.line(args.pool).get(id)?.kind !== 'acquire')
      await pools.apply(args.pool, { do: 'leave', id, why: 'released' });
  },
  lapsed: (context) => !context.engine.pools.line(args.pool).get(ticketOf(args, context)),
  async setWaiter(context, waiter) {
    const [{ pools }, id] = [context.engine, ticketOf(args, context)];
    if (!waiter) await pools.apply(args.pool, { do: 'hold', id, forMs: LONGEST_TIMEOUT_MS });
    else await pools.apply(args.pool, { do: 'amend', id, set: { waiter: waiter.process } }, { do: 'resume', id });
  },
});

export const lock = defineCondition({
  usage: 'lock:name=N[,lane=L][,host=H][,claim=true]',
  meaning: 'it is free; with claim, it is now yours',
  keys: z.strictObject({ name, lane: wholeNumber.optional(), host: name.optional(), claim: yesOrNo.optional() }),
  resolve({ name: lockName, lane, host, claim }, { engine, config, owner }): Args {
    const pool = engine.pools.idOf(lockName, host && findHost(engine, host).name);
    const { holders } = engine.pools.line(pool);
    requireLane(engine, { pool, lane });
    const acquired = (ticket: Ticket): boolean =>
      ticket.owner === owner &&
      ticket.host === engine.host &&
      ['acquire', 'claim'].includes(ticket.kind) &&
      !ticket.workflow &&
      onLane(ticket, lane);
    const held = [...holders.values()].find(acquired)?.id;
    return { pool, lane, claim: claim ? { maxAgeMs: config.queue.lock_max_age, held } : undefined };
  },
  topics: ({ pool }) => [workflowIdOf('pool', pool), 'host'],
  evaluate(args, context) {
    const { pool, lane, claim } = args;
    if (!isCurrent(context.engine, pool)) return undefined;
    requireLane(context.engine, args);
    if (!claim)
      return isFree(context.engine.pools.line(pool), lane) ? { facts: { name: poolNameOf(pool), lane } } : undefined;
    const grant = grantOf(context, pool, ticketOf(args, context));
    return grant && { facts: { ...grant.facts, claimed: true } };
  },
  awaits: (args, context) => (args.claim ? { node: nodeId.place(ticketOf(args, context)) } : { ...args, units: 1 }),
  pendingFacts: (args, context) => ({
    queue_position: context.engine.pools.line(args.pool).position(ticketOf(args, context)),
  }),
  markers: ({ pool }, { engine }) => poolStaleMarkers(engine, pool),
  holding: (args) => args.claim && claimHolding(args, args.claim),
});
