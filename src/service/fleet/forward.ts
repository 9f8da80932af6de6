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

/** A handler's context, or for background work just the first two. */
export type ForwardingContext = Pick<Context, 'engine' | 'signal'> & Partial<Context>;

/** Has another host run an operation, with its progress and its failure as if it ran here. No environment travels. */
export async function forward<T>(
  asker: ForwardingContext,
  host: string,
  operation: string,
  input: unknown,
): Promise<T> {
  const { engine, signal, progress } = asker;
  const call = randomUUID();
  const { request = call, startedAt = Date.now(), outages = [] } = asker.caller ?? {};
  const from = { host: engine.host, by: asker.sender?.by ?? 'layby' };
  const caller: Caller = { request, startedAt, outages, from, cwd: '/', pid: 0, env: {} };
  const question: ForwardedCall = { call, operation, input, caller, seen: 0, offset: 0 };
  const { reads, internal }: Operation = operations[operation as OperationName];
  const changes = !reads && !internal;
  const abort = (): void => {
    if (!engine.stopping.aborted) void askDesk(engine, host, { ...question, abort: true }).catch(() => {});
  };
  signal.addEventListener('abort', abort);
  try {
    requireLive(engine, host);
    for (let text = ''; ; ) {
      signal.throwIfAborted();
      requireLive(engine, host, changes);
      const answer = await askDesk<ForwardedReply>(engine, host, question).catch((error) =>
        // A host's first beat comes a moment before its desk opens.
        isNotFound(error) ? sleep(200, undefined) : Promise.reject(error),
      );
      if (!answer) continue;
      if ('seen' in answer) {
        if (answer.progress && answer.seen !== question.seen) progress?.(answer.progress);
        question.seen = answer.seen;
        continue;
      }
      text += answer.text;
      question.offset = text.length;
      if (answer.more) continue;
      const outcome: ForwardedOutcome = JSON.parse(text);
      if ('failure' in outcome) throw LaybyError.from(outcome.failure);
      return outcome.result as T;
    }
  } finally {
    signal.removeEventListener('abort', abort);
  }
}
