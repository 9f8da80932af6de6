import type { Failure } from './errors';

/** What every operator's signal carries. */
export interface RequestSender {
  /** The request id: it deduplicates retries, and is the key of the verdict query. */
  request: string;
  by: string;
}

export interface RequestVerdict {
  request: string;
  refusal?: Failure;
}

export const VERDICT_QUERY = 'verdict';

export const notAllowed = (message: string, recovery?: string): Failure => ({ kind: 'not_allowed', message, recovery });

/** The failure type of an activity that has failed several times. */
export const REPEATED_FAILURE = 'KeepsFailing';

/** The signal "ask again". It carries no decision, so a stale one does no harm. */
export const NUDGE = 'nudge';

/** The actor recorded for work that was cancelled or terminated with Temporal's own tools. */
export const TEMPORAL_OPERATOR = 'an operator in Temporal';
