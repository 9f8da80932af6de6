// Evaluates a wait's conditions against the view, with no side effects.
import { type Failure, LaybyError, toFailure } from '../../domain/errors';
import { iso } from '../../domain/time';
import {
  type ConditionFacts,
  decidingMatches,
  type Match,
  type Wait,
  type WaitEvaluation,
} from '../../domain/wait/wait';
import type { Engine } from '../engine';
import { conditions } from './conditions';
import type { Condition, ConditionContext, Holding } from './conditions/condition';
import { place } from './conditions/place';

interface BoundCondition {
  condition: Condition;
  text: string;
  args: unknown;
  context: ConditionContext;
}

export function boundConditions(
  engine: Engine,
  wait: Wait,
  evaluateAgainAt: ConditionContext['evaluateAgainAt'] = () => {},
): BoundCondition[] {
  // The workflow's clock counts too: on a cluster it may be ahead of this host's.
  const now = Math.max(Date.now(), wait.lastAlarmAt);
  return wait.conditions.map(({ kind, text, args }, index) => ({
    condition: conditions[kind] ?? place,
    text,
    args,
    context: { engine, wait, index, now, evaluateAgainAt },
  }));
}

export const topicsOf = (engine: Engine, wait: Wait): string[] => [
  ...new Set(boundConditions(engine, wait).flatMap(({ condition, args }) => condition.topics(args))),
];

export const holdingsOf = (engine: Engine, wait: Wait): { holding: Holding; context: ConditionContext }[] =>
  boundConditions(engine, wait).flatMap(({ condition, args, context }) => {
    const holding = condition.holding?.(args);
    return holding ? { holding, context } : [];
  });

export function evaluateWait(
  engine: Engine,
  wait: Wait,
  evaluateAgainAt?: ConditionContext['evaluateAgainAt'],
): WaitEvaluation {
  if (wait.ending || wait.holds === 'taking') return wait;
  const parts = boundConditions(engine, wait, evaluateAgainAt);
  const now = parts[0]?.context.now ?? Date.now();
  const found: Match[] = [...wait.matched];
  let failure: Failure | undefined;
  for (const { condition, args, context } of parts) {
    if (found.some(({ index }) => index === context.index)) continue;
    try {
      const match = condition.evaluate(args, context);
      if (match) found.push({ ...match, index: context.index, at: iso(now) });
    } catch (error) {
      if (!(error instanceof LaybyError)) throw error;
      failure ??= toFailure(error);
    }
  }

  const matched = decidingMatches(wait, found);
  const readsFeed = parts.some(({ condition }) => condition.readsFeed);
  // A message that came in time may not have reached this daemon's copy yet.
  const timedOut = now >= Date.parse(wait.deadline) && !(readsFeed && engine.feed.behind);
  if (!matched && !failure && !timedOut) return { matched: found, ending: null };

  const seqs = (matched ?? []).flatMap(({ seq }) => seq ?? []);
  const sawAll = readsFeed && found.every(({ seq }) => seq === undefined);
  const seq = Math.max(wait.since.seq, ...seqs, sawAll ? engine.feed.page.seq : 0);
  // An external source is read with a delay, so its cursor stops at the last reported time, not at the current one.
  const times = (matched ?? []).flatMap(({ time }) => time ?? []);
  const reported = times.length > 0 ? Math.max(...times) : wait.since.at;
  const at = parts.some(({ condition }) => condition.hasTimeCursor) ? reported : now;
  const when = { at: iso(now), cursor: { seq, at } };
  if (matched) return { matched, ending: { state: 'matched', ...when } };
  return { matched: found, ending: failure ? { state: 'failed', failure, ...when } : { state: 'timed_out', ...when } };
}

/** The current state of the conditions that have not matched. */
export const pendingOf = (engine: Engine, wait: Wait, matched: Match[]): ({ condition: string } & ConditionFacts)[] =>
  boundConditions(engine, wait)
    .filter(({ context }) => !matched.some(({ index }) => index === context.index))
    .map(({ condition, text, args, context }) => ({ condition: text, ...condition.pendingFacts?.(args, context) }));

export const markersOf = (engine: Engine, wait: Wait): ConditionFacts =>
  Object.fromEntries(
    boundConditions(engine, wait).flatMap(({ condition, args, context }) =>
      Object.entries(condition.markers?.(args, context) ?? {}),
    ),
  );
