import type { Failure } from './errors';

/** What every operator's signal carries. */
export interface RequestSender {
  /** Makes a repeat harmless, and is the key to the verdict. */
  request: string;
  by: string;
}

export interface RequestVerdict {
  request: string;
  refusal?: Failure;
}

export const VERDICT_QUERY = 'verdict';

export const notAllowed = (message: string, recovery?: string): Failure => ({ kind: 'not_allowed', message, recovery });

/** The type of an activity's failure once it has failed several times over. */
export const KEEPS_FAILING = 'KeepsFailing';

/** The signal "ask again". It carries no decision, so a stale one does no harm. */
export const NUDGE = 'nudge';

/** In whose name work ends that was cancelled or terminated with Temporal's own tools. */
export const TEMPORAL_OPERATOR = 'an operator in Temporal';
