import { defineQuery, setHandler } from '@temporalio/workflow';
import type { Failure } from '../../domain/errors';
import { type RequestSender, type RequestVerdict, VERDICT_QUERY } from '../../domain/requests';
import { failureOf } from './activities';
import { onSignal } from './signals';

const KEPT_VERDICTS = 100;

/** A handler for each signal. It returns a refusal, or undefined on success. */
export type RequestHandlers<Requests> = {
  [Name in keyof Requests]: (
    request: Requests[Name] & RequestSender,
  ) => Failure | undefined | Promise<Failure | undefined>;
};

/**
 * Takes operators' signals one at a time and keeps a verdict for each, which the sender reads with a query.
 * `verdicts` belongs to the workflow's state, so that it survives continue-as-new.
 */
export function acceptRequests<Requests>(verdicts: RequestVerdict[], handlers: RequestHandlers<Requests>): void {
  const verdictOn = (request: string): RequestVerdict | undefined =>
    verdicts.find((verdict) => verdict.request === request);
  setHandler(defineQuery<RequestVerdict | undefined, [string]>(VERDICT_QUERY), verdictOn);

  let previous = Promise.resolve();
  for (const name of Object.keys(handlers) as (keyof Requests & string)[]) {
    onSignal<Requests[typeof name] & RequestSender>(name, (payload) => {
      previous = previous.then(async () => {
        if (verdictOn(payload.request)) return;
        const refusal = await (async () => handlers[name](payload))().catch(failureOf);
        verdicts.push({ request: payload.request, refusal });
        verdicts.splice(0, verdicts.length - KEPT_VERDICTS);
      });
      return previous;
    });
  }
}
