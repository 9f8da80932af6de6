import { EventEmitter, once } from 'node:events';
import { lastValidConfig } from '../../config/home-config';
import type { Progress } from '../../domain/caller';
import { toFailure } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { setFields } from '../../domain/set-fields';
import { serveDesk } from '../../engine/fleet/desk';
import type { Daemon } from '../context';
import { invoke } from '../invoke';
import type { ForwardedCall, ForwardedOutcome, ForwardedReply } from './calls';

// Well under the calling host's query timeout.
const LONG_POLL_MS = 3000;
const CHUNK_CHARACTERS = 400_000;

interface Call {
  seen: number;
  progress?: Progress;
  outcome?: string;
  updates: EventEmitter;
  controller: AbortController;
  /** Fires when the calling host stops polling: the equivalent of a local caller closing its socket. */
  idleTimer: NodeJS.Timeout;
}

/** Runs the operations that other hosts forward, in this daemon's environment. */
export function serveForwardedCalls(daemon: Daemon): void {
  const calls = new Map<string, Call>();

  function dropCall(id: string): void {
    clearTimeout(calls.get(id)?.idleTimer);
    calls.get(id)?.controller.abort();
    calls.delete(id);
  }

  function startCall({ call: id, operation, input, caller }: ForwardedCall): Call {
    const { env, silent_after } = lastValidConfig().fleet;
    const idleTimer = setTimeout(() => dropCall(id), silent_after + 2 * LONG_POLL_MS);
    const call: Call = { seen: 0, updates: new EventEmitter(), controller: new AbortController(), idleTimer };
    const report = (change: Partial<Call>): void => void setFields(call, change).updates.emit('news');
    void invoke(daemon, {
      operation,
      input,
      signal: call.controller.signal,
      caller: { ...caller, env: { ...(process.env as Env), ...env, ...caller.env } },
      progress: (progress) => report({ progress, seen: call.seen + 1 }),
    })
      .then(
        (result): ForwardedOutcome => ({ result }),
        (error): ForwardedOutcome => ({ failure: toFailure(error) }),
      )
      // Report nothing during shutdown: the caller repeats the query, and the next daemon runs the operation.
      .then((outcome) => daemon.engine.stopping.aborted || report({ outcome: JSON.stringify(outcome) }));
    calls.set(id, call);
    return call;
  }

  serveDesk<ForwardedCall>(daemon.engine, async (query): Promise<ForwardedReply> => {
    if (query.abort) {
      dropCall(query.call);
      return { seen: 0 };
    }
    const call = calls.get(query.call) ?? startCall(query);
    call.idleTimer.refresh();
    if (call.outcome === undefined && call.seen === query.seen)
      await once(call.updates, 'news', { signal: AbortSignal.timeout(LONG_POLL_MS) }).catch(() => {});
    if (call.outcome === undefined) return { seen: call.seen, progress: call.progress };
    const end = query.offset + CHUNK_CHARACTERS;
    return { text: call.outcome.slice(query.offset, end), more: end < call.outcome.length };
  });
}
