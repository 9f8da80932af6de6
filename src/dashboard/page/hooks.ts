import { useEffect, useLayoutEffect, useReducer, useState } from 'preact/hooks';
import { type Failure, toFailure } from '../../domain/errors';
import { SECOND } from '../../domain/time';
import type { Input, Output } from '../../operations';
import type { PageOperation } from '../wire';
import { AWAY, call } from './api';
import { now, subscribe } from './live';

/** Draws the component again whenever `listen`'s source fires. */
export function useRedraw(listen: (redraw: () => void) => () => void): void {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => listen(() => redraw()), [listen]);
}

const tickers = new Set<() => void>();
setInterval(() => {
  for (const tick of tickers) tick();
}, SECOND);

function everySecond(tick: () => void): () => void {
  tickers.add(tick);
  return () => void tickers.delete(tick);
}

export function useNow(): number {
  useRedraw(everySecond);
  return now();
}

export interface QueryState<T> {
  data?: T;
  failure?: Failure;
}

/** An operation's answer, asked for again when one of `topics` changes. While the daemon is away, the last one. */
export function useQuery<N extends PageOperation>(
  operation: N,
  input: Input<N>,
  topics: string[],
): QueryState<Output<N>> {
  const [answer, setAnswer] = useState<QueryState<Output<N>>>({});
  useLayoutEffect(() => {
    const gone = new AbortController();
    let [busy, stale] = [false, false];
    const refresh = async (): Promise<void> => {
      stale = true;
      if (busy) return;
      for (busy = true; stale && !gone.signal.aborted; ) {
        stale = false;
        await call(operation, input, { signal: gone.signal }).then(
          (data) => setAnswer({ data }),
          (error) => toFailure(error).code !== AWAY && setAnswer({ failure: toFailure(error) }),
        );
      }
      busy = false;
    };
    void refresh();
    const stop = subscribe((changed) => (!changed || topics.some((topic) => changed.includes(topic))) && refresh());
    // No feed tells of a change in config.yaml, which is edited in another window.
    window.addEventListener('focus', refresh, { signal: gone.signal });
    return () => {
      stop();
      gone.abort();
    };
  }, [operation, JSON.stringify(input)]);
  return answer;
}

export interface ActionState {
  busy: boolean;
  failure?: Failure;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** For a control that calls an operation and shows a refusal beside itself, until `subject` changes. */
export function useAttempt(subject?: unknown): ActionState {
  const [state, setState] = useState<Omit<ActionState, 'run'>>({ busy: false });
  useEffect(() => setState(({ busy }) => ({ busy })), [subject]);
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    if (state.busy) return;
    setState({ busy: true });
    await work().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, failure: toFailure(error) }),
    );
  };
  return { ...state, run };
}
