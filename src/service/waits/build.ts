// Builds a wait's record from the command's arguments. Everything is validated before anything is stored.

import { validate } from '../../config/validate';
import { LaybyError } from '../../domain/errors';
import { oneLine } from '../../domain/text';
import { formatDuration, iso } from '../../domain/time';
import { badCondition, kindOf, parseCondition } from '../../domain/wait/condition-text';
import { FEED_RETENTION } from '../../domain/wait/feed';
import {
  type Cursor,
  describeWait,
  formatCursor,
  parseCursor,
  type ResolvedCondition,
  type Wait,
} from '../../domain/wait/wait';
import type { IdRequest } from '../../engine/temporal/own-id';
import { startOnce } from '../../engine/temporal/start-once';
import { conditions } from '../../engine/waits/conditions';
import { type Condition, type ResolveContext, waitEnvName } from '../../engine/waits/conditions/condition';
import { boundConditions } from '../../engine/waits/evaluate';
import { saveEnv } from '../../home/environments';
import { shortHash } from '../../system/hash';
import { inTurn } from '../../system/in-turn';
import type { Context } from '../context';

export interface TypedCondition {
  text: string;
  kind: string;
  condition: Condition;
  given: Record<string, unknown>;
}

export function readCondition(typed: string): TypedCondition {
  const text = typed.trim();
  const kind = kindOf(text);
  const condition = Object.hasOwn(conditions, kind) ? conditions[kind] : undefined;
  if (!condition) throw badCondition(text, `there is no such condition; use ${Object.keys(conditions).join(', ')}`);
  const { pairs } = parseCondition(text);
  const keys = Object.keys(condition.keys.shape);
  const unknown = Object.keys(pairs).find((key) => !keys.includes(key));
  if (unknown)
    throw badCondition(text, `there is no key "${unknown}"; use ${keys.join(', ')}, as in ${condition.usage}`);
  const parsed = validate(condition.keys, pairs);
  if (!parsed.problems) return { text, kind, condition, given: parsed.value };
  const [problem] = parsed.problems;
  const key = String(problem.path[0] ?? '');
  if (key && !(key in pairs)) throw badCondition(text, `"${key}" is missing; write ${condition.usage}`);
  throw badCondition(text, [key, problem.text].filter(Boolean).join(': '));
}

/** A key that does not depend on the order or spelling of the conditions. */
export function keyOf(owner: string, typed: TypedCondition[], all: boolean): string {
  const terms = typed.map(({ kind, given }) => JSON.stringify([kind, given])).sort();
  return shortHash(JSON.stringify([owner, all && typed.length > 1, terms]), 16);
}

/** Where a wait starts to read: at the caller's cursor, or else at the moment at which it was called. */
export async function startCursorOf({ engine: { feed }, caller }: Context, given: string | undefined): Promise<Cursor> {
  await feed.catchUp();
  const { seq, dropped, entries } = feed.page;
  if (given === undefined) {
    const earlier = entries.findLast(({ at }) => Date.parse(at) < caller.startedAt);
    return { seq: earlier?.seq ?? dropped, at: caller.startedAt };
  }
  const cursor = given === '0' ? { seq: dropped, at: 0 } : parseCursor(given);
  if (cursor && cursor.seq <= seq) return cursor;
  const message = `"${given}" is not a cursor of this home; give the next_cursor of an earlier receipt, or 0 for all that is kept.`;
  throw new LaybyError('invalid', message, { code: 'INVALID_CURSOR' });
}

export function requireCursorInFeed({ engine: { feed } }: Context, since: Cursor): void {
  const { dropped } = feed.page;
  if (since.seq >= dropped) return;
  const next_cursor = formatCursor({ ...since, seq: dropped });
  const keeps = `${formatDuration(FEED_RETENTION.ms)}, and at most ${FEED_RETENTION.entries} messages or ${FEED_RETENTION.size / 1e6} MB`;
  throw new LaybyError(
    'invalid',
    `The cursor is older than the feed, which keeps ${keeps}: ${dropped - since.seq} messages after it are gone.`,
    { code: 'CURSOR_EXPIRED', recovery: `wait again with --since ${next_cursor}`, fields: { next_cursor } },
  );
}

export const resolveAll = (typed: TypedCondition[], context: ResolveContext): Promise<ResolvedCondition[]> =>
  Promise.all(
    typed.map(async ({ text, kind, condition, given }) => ({
      text,
      kind,
      args: await condition.resolve(given, context),
    })),
  );

export const waitRequest = ({ caller: { request } }: Context): IdRequest<'wait'> => ({
  kind: 'wait',
  request,
  resembles: ({ requests }) => requests.includes(request),
});

export type WaitTerms = Pick<Wait, 'id' | 'owner' | 'key' | 'conditions' | 'since' | 'deadline'> & Partial<Wait>;

export function newWait({ engine, config, caller, inside }: Context, terms: WaitTerms): Wait {
  const wait: Wait = {
    request: caller.request,
    host: engine.host,
    task: inside?.task,
    created_at: iso(caller.startedAt),
    all: false,
    heartbeat: false,
    keepMs: config.waits.keep_result,
    yields: false,
    requests: [caller.request],
    holds: 'nothing',
    alarms: [],
    lastAlarmAt: 0,
    matched: [],
    ending: null,
    over: false,
    ...terms,
  };
  const parts = boundConditions(engine, wait);
  const deadline = Date.parse(wait.deadline);
  const timers = parts.flatMap(({ condition, args }) => condition.dueAt?.(args) ?? []).filter((due) => due < deadline);
  const holds = parts.some(({ condition, args }) => condition.needsEnv || condition.holding?.(args));
  return { ...wait, alarms: [...timers.sort((a, b) => a - b), deadline], holds: holds ? 'taking' : 'nothing' };
}

/** Serializes storing a call's wait with cancelling it, so that an early Ctrl-C does not miss the wait. */
export const serializeByRequest = <T>(request: string, work: () => Promise<T>): Promise<T> =>
  inTurn(`wait of ${request}`, work);

export async function storeWait({ engine, caller, signal }: Context, wait: Wait): Promise<void> {
  // The caller may have given up while its conditions were being resolved.
  signal.throwIfAborted();
  if (boundConditions(engine, wait).some(({ condition }) => condition.needsEnv))
    saveEnv(waitEnvName(wait.id), caller.env);
  const summary = oneLine(describeWait(wait), 100);
  await serializeByRequest(caller.request, () => startOnce(engine, 'wait', wait.id, wait, { record: wait, summary }));
}
