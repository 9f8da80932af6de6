import {
  allHandlersFinished,
  CancellationScope,
  condition,
  defineSignal,
  getExternalWorkflowHandle,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { NUDGE } from '../../domain/requests';

/** Handles a signal. One that failed authentication arrives empty and is ignored. */
export function onSignal<T>(name: string, handler: (payload: T) => void | Promise<void>): void {
  setHandler(defineSignal<[T | undefined]>(name), (payload) =>
    payload == null ? undefined : CancellationScope.nonCancellable(async () => handler(payload)),
  );
}

/** False if the workflow has ended. */
export const sendNudge = (workflowId: string): Promise<boolean> =>
  getExternalWorkflowHandle(workflowId)
    .signal(NUDGE, workflowInfo().workflowId)
    .then(
      () => true,
      () => false,
    );

// Far below Temporal's limits, so that the replay after a crash stays short.
const LONG_HISTORY = 1500;

export function historyIsLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > LONG_HISTORY;
}

/** Call before a run ends or continues as new, so that no signal or update is cut short. */
export const handlersFinished = (): Promise<void> => condition(allHandlersFinished);

/** Waits for `ready`, or until the wall-clock time `deadline`. Says whether `ready` held. */
export async function waitUntil(ready: () => boolean, deadline?: number, summary = 'deadline'): Promise<boolean> {
  if (deadline === undefined) await condition(ready);
  else if (!ready() && deadline > Date.now()) await condition(ready, deadline - Date.now(), { summary });
  return ready();
}

/** A predicate for `waitUntil`: whether `work` has resolved or rejected. */
export function settledFlag(work: Promise<unknown>): () => boolean {
  let settled = false;
  const settle = (): void => {
    settled = true;
  };
  work.then(settle, settle);
  return () => settled;
}
