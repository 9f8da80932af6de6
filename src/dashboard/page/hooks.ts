import { useEffect, useLayoutEffect, useReducer, useState } from 'preact/hooks';
import { type Failure, toFailure } from '../../domain/errors';
import { SECOND } from '../../domain/time';
import type { Input, Output } from '../../operations';
import type { PageOperation } from '../wire';
import { call, DAEMON_UNREACHABLE } from './api';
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

/** An operation's result, refetched when one of `topics` changes. Keeps the last one while the daemon is down. */
export function useQuery<N extends PageOperation>(
  operation: N,
  input: Input<N>,
  topics: string[],
): QueryState<Output<N>> {
  const [result, setResult] = useState<QueryState<Output<N>>>({});
  useLayoutEffect(() => {
    const controller = new AbortController();
    let [busy, stale] = [false, false];
    const refresh = async (): Promise<void> => {
      stale = true;
      if (busy) return;
      for (busy = true; stale && !controller.signal.aborted; ) {
        stale = false;
        await call(operation, input, { signal: controller.signal }).then(
          (data) => setResult({ data }),
          (error) => toFailure(error).code !== DAEMON_UNREACHABLE && setResult({ failure: toFailure(error) }),
        );
      }
      busy = false;
    };
    void refresh();
    const stop = subscribe((changed) => (!changed || topics.some((topic) => changed.includes(topic))) && refresh());
    // The feed does not report changes to config.yaml, so refresh when the window regains focus.
    window.addEventListener('focus', refresh, { signal: controller.signal });
    return () => {
      stop();
      controller.abort();
    };
  }, [operation, JSON.stringify(input)]);
  return result;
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
