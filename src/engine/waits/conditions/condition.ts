import type { z } from 'zod';
import type { HomeConfig } from '../../../config/home-config';
import type { Caller } from '../../../domain/caller';
import type { ProcessId } from '../../../domain/process';
import type { Awaited } from '../../../domain/wait/node-ids';
import type { ConditionFacts, Cursor, Wait } from '../../../domain/wait/wait';
import type { Engine } from '../../engine';
import type { PolledTarget } from './polled';

/** What a condition knows when a wait is asked for. */
export interface ResolveContext {
  engine: Engine;
  config: HomeConfig;
  caller: Caller;
  owner: string;
  since: Cursor;
}

/** What it knows afterwards. */
export interface ConditionContext {
  engine: Engine;
  wait: Wait;
  /** Its place among the wait's conditions. */
  index: number;
  now: number;
  /** Asks for another look at this time, even if no topic has changed by then. */
  evaluateAgainAt(at: number): void;
}

export interface ConditionMatch {
  facts: ConditionFacts;
  /** The message's place in the feed, if a message matched. */
  seq?: number;
  /** For a condition that `goesByTime`: the source's own time of the latest thing that it reports. */
  time?: number;
}

/**
 * One kind of condition. `Args` is stored with the wait, so it is plain data and holds no secret.
 * A `LaybyError` from any method ends the wait with that error.
 */
export interface Condition<Keys extends z.ZodObject = z.ZodObject, Args = unknown> {
  /** For the help: how it is written, and when it is true. */
  usage: string;
  meaning: string;
  keys: Keys;
  /** Resolves names and ids, and refuses what could never come true. It changes nothing. */
  resolve(given: z.output<Keys>, context: ResolveContext): Args | Promise<Args>;
  /** The view's topics whose changes can make it true. */
  topics(args: Args): string[];
  /** Whether it is true now, from the view alone. */
  evaluate(args: Args, context: ConditionContext): ConditionMatch | undefined;
  /** What has to move before it can come true, if that may be waiting too. For finding deadlocks. */
  awaits?(args: Args, context: ConditionContext): Awaited | undefined;
  /** The time at which it comes true by itself. */
  dueAt?(args: Args): number;
  /** It reads the feed, so a wait in which it did not match has seen all of that. */
  readsFeed?: boolean;
  /** Its place in a cursor is a time, which moves only past what has been reported. */
  goesByTime?: boolean;
  /** What a poller is to read for it while it is not true. */
  follows?(args: Args): PolledTarget;
  /** Facts for the receipt's `pending` while it is not true, such as a position or what was there already. */
  pendingFacts?(args: Args, context: ConditionContext): ConditionFacts | undefined;
  /** Fields for the top of every receipt, such as the mark of a stale source. */
  markers?(args: Args, context: ConditionContext): ConditionFacts | undefined;
  /** The caller's environment is kept, under `waitEnvName`, for as long as the wait is open. */
  needsEnv?: boolean;
  /** What it holds while the wait is open, such as a place in a line. Each step can run twice. */
  holding?(args: Args): Holding | undefined;
}

export interface Holding {
  take(context: ConditionContext): Promise<unknown>;
  /** `kept`: the wait ended with this condition's match, and its owner has been or will be told. */
  release(context: ConditionContext, kept: boolean): Promise<unknown>;
  /** Whether what a match had won is gone again, so that its result must not be handed to a waiter that comes late. */
  lapsed?(context: ConditionContext): boolean;
  /** A waiter has come, with its process if that can be followed; or, without `waiter`, has gone. */
  attend?(context: ConditionContext, waiter?: { process?: ProcessId }): Promise<unknown>;
}

/** Infers a condition's types from its own fields. */
export const defineCondition = <Keys extends z.ZodObject, Args>(condition: Condition<Keys, Args>): Condition =>
  condition as unknown as Condition;

export const waitEnvName = (id: string): string => `wait-${id}`;
