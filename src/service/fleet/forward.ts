import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Caller } from '../../domain/caller';
import { LaybyError } from '../../domain/errors';
import { askDesk } from '../../engine/fleet/desk';
import { requireLive } from '../../engine/fleet/hosts';
import { isNotFound } from '../../engine/temporal/errors';
import { type OperationName, operations } from '../../operations';
import type { Operation } from '../../operations/operation';
import type { Context } from '../context';
import type { ForwardedCall, ForwardedOutcome, ForwardedReply } from './calls';

/** A handler's context. Background work has only `engine` and `signal`. */
export type ForwardingContext = Pick<Context, 'engine' | 'signal'> & Partial<Context>;

/** Runs an operation on another host, with progress and failures as if it ran here. No environment is sent. */
export async function forward<T>(
  context: ForwardingContext,
  host: string,
  operation: string,
  input: unknown,
): Promise<T> {
  const { engine, signal, progress } = context;
  const call = randomUUID();
  const { request = call, startedAt = Date.now(), outages = [] } = context.caller ?? {};
  const from = { host: engine.host, by: context.sender?.by ?? 'layby' };
  const caller: Caller = { request, startedAt, outages, from, cwd: '/', pid: 0, env: {} };
  const query: ForwardedCall = { call, operation, input, caller, seen: 0, offset: 0 };
  const { reads, internal }: Operation = operations[operation as OperationName];
  const mutates = !reads && !internal;
  const abort = (): void => {
    if (!engine.stopping.aborted) void askDesk(engine, host, { ...query, abort: true }).catch(() => {});
  };
  signal.addEventListener('abort', abort);
  try {
    requireLive(engine, host);
    for (let text = ''; ; ) {
      signal.throwIfAborted();
      requireLive(engine, host, mutates);
      const reply = await askDesk<ForwardedReply>(engine, host, query).catch((error) =>
        // A host's first heartbeat comes just before its desk workflow starts.
        isNotFound(error) ? sleep(200, undefined) : Promise.reject(error),
      );
      if (!reply) continue;
      if ('seen' in reply) {
        if (reply.progress && reply.seen !== query.seen) progress?.(reply.progress);
        query.seen = reply.seen;
        continue;
      }
      text += reply.text;
      query.offset = text.length;
      if (reply.more) continue;
      const outcome: ForwardedOutcome = JSON.parse(text);
      if ('failure' in outcome) throw LaybyError.from(outcome.failure);
      return outcome.result as T;
    }
  } finally {
    signal.removeEventListener('abort', abort);
  }
}
