// An operation that one host runs for another, as a series of queries to its desk.
import type { Caller, Progress } from '../../domain/caller';
import type { Failure } from '../../domain/errors';

export interface ForwardedCall {
  /** The call's id. The first query with it starts the operation, and later ones poll it. */
  call: string;
  operation: string;
  input: unknown;
  caller: Caller;
  /** How many progress reports the calling host has received. */
  seen: number;
  /** The offset in the outcome's JSON from which to continue. */
  offset: number;
  /** The caller has disconnected. */
  abort?: boolean;
}

export type ForwardedOutcome = { result: unknown } | { failure: Failure };

export type ForwardedReply =
  | { seen: number; progress?: Progress }
  /** A chunk of the outcome's JSON, which may be larger than one payload. */
  | { text: string; more: boolean };
