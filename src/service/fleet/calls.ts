// An operation that one host runs for another, as a series of questions to its desk.
import type { Caller, Progress } from '../../domain/caller';
import type { Failure } from '../../domain/errors';

export interface ForwardedCall {
  /** Names the call. The first question with it starts the operation, and the rest ask after it. */
  call: string;
  operation: string;
  input: unknown;
  caller: Caller;
  /** How many reports of progress the asker has had. */
  seen: number;
  /** Where in the outcome's text to go on. */
  offset: number;
  /** The caller has gone. */
  abort?: boolean;
}

export type ForwardedOutcome = { result: unknown } | { failure: Failure };

export type ForwardedReply =
  | { seen: number; progress?: Progress }
  /** A piece of the outcome's JSON, which may be larger than one payload. */
  | { text: string; more: boolean };
