import { z } from 'zod';
import { name } from '../../config/fields';
import { LaybyError } from '../../domain/errors';
import type { Line } from '../../domain/line';
import { poolNameOf } from '../../domain/pool-messages';
import { freeUnits } from '../../domain/queue';
import { workflowIdOf } from '../../domain/records';
import { placeGone } from '../../domain/refused-place';
import type { Amendment, Ticket } from '../../domain/ticket';
import { iso } from '../../domain/time';
import { LONGEST_TIMEOUT_MS } from '../../domain/wait';
import { nodeOf } from '../../domain/wait-nodes';
import { findHost } from '../hosts';
import { defineCondition, type Finding, type Holding, type Scene } from './condition';
import { wholeNumber, yesOrNo } from './keys';
import { isCurrent, markersOn } from './sources';

interface Args {
  pool: string;
  lane?: number;
  /** For a claim: how long the lock lasts once it is the caller's, and its ticket if it is already. */
  claim?: { maxAgeMs: number; held?: string };
}

const ticketOf = ({ claim }: Args, { wait, index }: Scene): string => claim?.held ?? `claim-${wait.id}-${index}`;

const onLane = ({ standing }: Ticket, lane: number | undefined): boolean =>
  standing.state === 'granted' && (lane === undefined || standing.lane === lane);

function isFree(line: Line, lane: number | undefined): boolean {
  return freeUnits(line) > 0 && (lane === undefined || ![...line.holders.values()].some((held) => onLane(held, lane)));
}

function requireLane({ pools }: Scene['engine'], { pool, lane = 0 }: Args): void {
  const { capacity } = pools.line(pool).settings;
  if (lane <= capacity) return;
  const message = `"${poolNameOf(pool)}" has no lane ${lane}; its capacity is ${capacity}.`;
  throw new LaybyError('invalid', message, { code: 'OVER_CAPACITY' });
}

/** The grant of a ticket that was in line. Throws if it has left. */
export function grantOf({ engine }: Scene, pool: string, id: string): Finding | undefined {
  const [line, lockName] = [engine.pools.line(pool), poolNameOf(pool)];
  const standing = line.get(id)?.standing;
  const why = line.whyGone(id);
  if (why) throw LaybyError.from(placeGone(lockName, why));
  if (standing?.state !== 'granted') return undefined;
  return { facts: { name: lockName, ticket: id, lane: standing.lane, granted_at: iso(standing.at) } };
}

/** A claim is a ticket in the lock's own line. It follows the wait until that ends, and is then an acquired lock. */
const claiming = (args: Args, { maxAgeMs, held }: NonNullable<Args['claim']>): Holding => ({
  async take(scene) {
    const { id, owner, host, task } = scene.wait;
    if (held) return;
    await scene.engine.pools.apply(args.pool, {
      do: 'join',
      ticket: {
        id: ticketOf(args, scene),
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
  async release(scene, kept) {
    const [{ pools }, id] = [scene.engine, ticketOf(args, scene)];
    // A ticket that its owner has asked for a second time is an acquired one, which only the owner gives back.
    const set: Amendment = { maxAgeMs, ...(held && { kind: 'acquire' }) };
    await pools.settled(args.pool);
    if (kept) await pools.apply(args.pool, { do: 'amend', id, set, unset: ['workflow', 'waiter'] });
    else if (!held && pools.line(args.pool).get(id)?.kind !== 'acquire')
      await pools.apply(args.pool, { do: 'leave', id, why: 'released' });
  },
  lapsed: (scene) => !scene.engine.pools.line(args.pool).get(ticketOf(args, scene)),
  async attend(scene, waiter) {
    const [{ pools }, id] = [scene.engine, ticketOf(args, scene)];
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
  look(args, scene) {
    const { pool, lane, claim } = args;
    if (!isCurrent(scene.engine, pool)) return undefined;
    requireLane(scene.engine, args);
    if (!claim)
      return isFree(scene.engine.pools.line(pool), lane) ? { facts: { name: poolNameOf(pool), lane } } : undefined;
    const grant = grantOf(scene, pool, ticketOf(args, scene));
    return grant && { facts: { ...grant.facts, claimed: true } };
  },
  awaits: (args, scene) => (args.claim ? { node: nodeOf.place(ticketOf(args, scene)) } : { ...args, units: 1 }),
  standing: (args, scene) => ({ queue_position: scene.engine.pools.line(args.pool).position(ticketOf(args, scene)) }),
  markers: ({ pool }, { engine }) => markersOn(engine, pool),
  holding: (args) => args.claim && claiming(args, args.claim),
});
