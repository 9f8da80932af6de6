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

// Well inside the time after which the asker gives a query up.
const HOLD_MS = 3000;
const PIECE_CHARACTERS = 400_000;

interface Call {
  seen: number;
  progress?: Progress;
  outcome?: string;
  news: EventEmitter;
  gone: AbortController;
  /** Runs out when nobody asks any more, which is to this call what a closed socket is to a local one. */
  interest: NodeJS.Timeout;
}

/** Runs the operations that other hosts forward, in this daemon's environment. */
export function answerOtherHosts(daemon: Daemon): void {
  const calls = new Map<string, Call>();

  function drop(id: string): void {
    clearTimeout(calls.get(id)?.interest);
    calls.get(id)?.gone.abort();
    calls.delete(id);
  }

  function begin({ call: id, operation, input, caller }: ForwardedCall): Call {
    const { env, silent_after } = lastValidConfig().fleet;
    const interest = setTimeout(() => drop(id), silent_after + 2 * HOLD_MS);
    const call: Call = { seen: 0, news: new EventEmitter(), gone: new AbortController(), interest };
    const report = (change: Partial<Call>): void => void setFields(call, change).news.emit('news');
    void invoke(daemon, {
      operation,
      input,
      signal: call.gone.signal,
      caller: { ...caller, env: { ...(process.env as Env), ...env, ...caller.env } },
      progress: (progress) => report({ progress, seen: call.seen + 1 }),
    })
      .then(
        (result): ForwardedOutcome => ({ result }),
        (error): ForwardedOutcome => ({ failure: toFailure(error) }),
      )
      // The next daemon is asked the same question, and gives a better answer.
      .then((outcome) => daemon.engine.stopping.aborted || report({ outcome: JSON.stringify(outcome) }));
    calls.set(id, call);
    return call;
  }

  serveDesk<ForwardedCall>(daemon.engine, async (question): Promise<ForwardedReply> => {
    if (question.abort) {
      drop(question.call);
      return { seen: 0 };
    }
    const call = calls.get(question.call) ?? begin(question);
    call.interest.refresh();
    if (call.outcome === undefined && call.seen === question.seen)
      await once(call.news, 'news', { signal: AbortSignal.timeout(HOLD_MS) }).catch(() => {});
    if (call.outcome === undefined) return { seen: call.seen, progress: call.progress };
    const end = question.offset + PIECE_CHARACTERS;
    return { text: call.outcome.slice(question.offset, end), more: end < call.outcome.length };
  });
}
