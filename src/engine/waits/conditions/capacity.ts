import { z } from 'zod';
import { name } from '../../../config/fields';
import { LaybyError } from '../../../domain/errors';
import { ANY_HOST } from '../../../domain/fleet/host';
import { FLEET, poolNameOf, poolScopeOf } from '../../../domain/pool/messages';
import { freeUnits } from '../../../domain/pool/queue';
import { workflowIdOf } from '../../../domain/records';
import type { Wait } from '../../../domain/wait/wait';
import type { Engine } from '../../engine';
import { findHost, hostsOf, isSilent, staleMarkers } from '../../fleet/hosts';
import { type ConditionContext, defineCondition } from './condition';
import { wholeNumber } from './keys';
import { isCurrent, poolStaleMarkers } from './sources';

interface Args {
  pool: string;
  /** The pool of that name on any host will do. */
  anywhere?: boolean;
  slots: number;
  /** How long the units that woke this waiter are not offered to the next. */
  graceMs: number;
}

/** A capacity condition of some wait. Once it has matched, `promise` reserves its units until `until`. */
interface Contender extends Args {
  wait: Wait;
  promise?: { pool: string; from: number; until: number };
}

let cache: { version: number; contenders: Contender[] } | undefined;
/** Waits whose owner has requested its reserved units. If this is lost, the next waiter just waits out the grace. */
const redeemed = new Set<string>();

/** Longest waiting first. Cached for each version of the view, however many waits read it. */
function contenders(engine: Engine, now: number): Contender[] {
  const { view } = engine;
  if (cache?.version === view.version) return cache.contenders;
  const all = view.entries('wait').flatMap(({ value: wait, open }) =>
    wait.conditions.flatMap(({ kind, args }, index): Contender[] => {
      // A silent host does not evaluate its waits, so they would block the others.
      if (kind !== 'capacity' || isSilent(engine, wait.host)) return [];
      const match = wait.matched.find((found) => found.index === index);
      if (!match) return open && !wait.ending ? [{ ...(args as Args), wait }] : [];
      const from = Date.parse(match.at);
      const pool = match.facts.host ? `${match.facts.host}/${match.facts.pool}` : (args as Args).pool;
      const until = from + (args as Args).graceMs;
      return until > now ? [{ ...(args as Args), wait, promise: { pool, from, until } }] : [];
    }),
  );
  for (const id of redeemed) if (!all.some(({ wait }) => wait.id === id)) redeemed.delete(id);
  cache = { version: view.version, contenders: all.sort((a, b) => (isAhead(a.wait, b.wait) ? -1 : 1)) };
  return all;
}

const isAhead = (a: Wait, b: Wait): boolean =>
  a.created_at < b.created_at || (a.created_at === b.created_at && a.id < b.id);

function poolsFor({ pool, anywhere }: Pick<Args, 'pool' | 'anywhere'>, engine: Engine): string[] {
  if (!anywhere) return [pool];
  const hosts = hostsOf(engine).filter(({ draining }) => !draining);
  return [...new Set(hosts.map((host) => engine.pools.idOf(poolNameOf(pool), host.name)))];
}

/** This waiter's position, and the units that are left for it once those ahead have had theirs. */
function shareOf(
  pool: string,
  { engine, wait, now, evaluateAgainAt }: ConditionContext,
): { position: number; free: number } {
  const line = engine.pools.line(pool);
  let [position, free] = [1, freeUnits(line)];
  for (const { wait: other, promise, slots, ...rest } of contenders(engine, now)) {
    if (!isAhead(other, wait)) break;
    if (!poolsFor(rest, engine).includes(pool) || (promise && promise.pool !== pool)) continue;
    // As in a line, a request that exceeds the pool's capacity blocks nobody.
    if (slots > line.settings.capacity) continue;
    if (promise) {
      if (line.all().some(({ owner, since }) => owner === other.owner && since >= promise.from)) redeemed.add(other.id);
      if (promise.until <= now || promise.from < Date.parse(wait.created_at) || redeemed.has(other.id)) continue;
      evaluateAgainAt(promise.until);
    } else position++;
    free -= slots;
  }
  return { position, free: Math.max(0, free) };
}

/** Draining hosts count too, since they may take work again. */
function requireCapacity({ pool, anywhere, slots }: Args, engine: Engine): void {
  const pools = anywhere ? hostsOf(engine).map((host) => engine.pools.idOf(poolNameOf(pool), host.name)) : [pool];
  const maxCapacity = Math.max(...pools.map((id) => engine.pools.line(id).settings.capacity));
  if (slots <= maxCapacity) return;
  throw new LaybyError('invalid', `"${poolNameOf(pool)}" has ${maxCapacity} in all, so ${slots} will never be free.`, {
    code: 'OVER_CAPACITY',
  });
}

export const capacity = defineCondition({
  usage: 'capacity:pool=P,slots>=N[,host=H|any]',
  meaning: 'that much is free for you, after those who have waited longer; min_slots=N is the same',
  keys: z.strictObject({
    pool: name,
    'slots>=': wholeNumber.optional(),
    min_slots: wholeNumber.optional(),
    host: name.optional(),
  }),
  resolve(given, { engine, config }): Args {
    const anywhere = given.host?.toLowerCase() === ANY_HOST || undefined;
    const pool = engine.pools.idOf(given.pool, given.host && !anywhere ? findHost(engine, given.host).name : undefined);
    const slots = Math.max(given['slots>='] ?? 1, given.min_slots ?? 1);
    const args = { pool, anywhere, slots, graceMs: config.waits.capacity_grace };
    requireCapacity(args, engine);
    return args;
  },
  topics: ({ pool, anywhere }) => [anywhere ? 'pool' : workflowIdOf('pool', pool), 'wait', 'host'],
  evaluate(args, context) {
    for (const pool of poolsFor(args, context.engine).filter((id) => isCurrent(context.engine, id))) {
      const { position, free } = shareOf(pool, context);
      const host = poolScopeOf(pool) === FLEET ? undefined : poolScopeOf(pool);
      if (free >= args.slots) return { facts: { pool: poolNameOf(pool), host, free, position } };
    }
    requireCapacity(args, context.engine);
    return undefined;
  },
  awaits: ({ pool, anywhere, slots }) => (anywhere ? undefined : { pool, units: slots }),
  pendingFacts(args, context) {
    const { position, free } = shareOf(args.pool, context);
    return { position, free: isCurrent(context.engine, args.pool) ? free : undefined };
  },
  markers: (args, { engine }) =>
    args.anywhere ? staleMarkers(engine, poolsFor(args, engine).map(poolScopeOf)) : poolStaleMarkers(engine, args.pool),
});
