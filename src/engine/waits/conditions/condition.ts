import type { z } from 'zod';
import type { HomeConfig } from '../../../config/home-config';
import type { Caller } from '../../../domain/caller';
import type { ProcessId } from '../../../domain/process';
import type { Awaited } from '../../../domain/wait/node-ids';
import type { ConditionFacts, Cursor, Wait } from '../../../domain/wait/wait';
import type { Engine } from '../../engine';
import type { PolledTarget } from './polled';

/** The context for resolving a condition when its wait is created. */
export interface ResolveContext {
  engine: Engine;
  config: HomeConfig;
  caller: Caller;
  owner: string;
  since: Cursor;
}

/** The context for a condition of an existing wait. */
export interface ConditionContext {
  engine: Engine;
  wait: Wait;
  /** The condition's index in the wait. */
  index: number;
  now: number;
  /** Schedules another evaluation at this time, even if no topic has changed by then. */
  evaluateAgainAt(at: number): void;
}

export interface ConditionMatch {
  facts: ConditionFacts;
  /** The message's sequence number in the feed, if a message matched. */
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
  /** What it is blocked on, if that may itself be waiting. Used to detect deadlocks. */
  awaits?(args: Args, context: ConditionContext): Awaited | undefined;
  /** The time at which it comes true by itself. */
  dueAt?(args: Args): number;
  /** It reads the feed, so if it does not match, the wait's cursor moves to the end of the feed. */
  readsFeed?: boolean;
  /** Its cursor is a time, which advances only past what has been reported. */
  hasTimeCursor?: boolean;
  /** What a poller must read for it while it is not true. */
  follows?(args: Args): PolledTarget;
  /** Facts for the receipt's `pending` while it is not true, such as a position or what was there already. */
  pendingFacts?(args: Args, context: ConditionContext): ConditionFacts | undefined;
  /** Top-level fields for every receipt, such as a stale-source marker. */
  markers?(args: Args, context: ConditionContext): ConditionFacts | undefined;
  /** The caller's environment is kept, under `waitEnvName`, for as long as the wait is open. */
  needsEnv?: boolean;
  /** What it holds while the wait is open, such as a place in a line. Each method must be idempotent. */
  holding?(args: Args): Holding | undefined;
}

export interface Holding {
  take(context: ConditionContext): Promise<unknown>;
  /** `kept`: the wait ended with this condition's match, and its owner has been or will be told. */
  release(context: ConditionContext, kept: boolean): Promise<unknown>;
  /** Whether what the match acquired has been lost since, so that a late waiter must not get the result. */
  lapsed?(context: ConditionContext): boolean;
  /** Called when a waiter connects, with its process if that can be tracked, and without `waiter` when it leaves. */
  setWaiter?(context: ConditionContext, waiter?: { process?: ProcessId }): Promise<unknown>;
}

/** Infers a condition's types from its own fields. */
export const defineCondition = <Keys extends z.ZodObject, Args>(condition: Condition<Keys, Args>): Condition =>
  condition as unknown as Condition;

export const waitEnvName = (id: string): string => `wait-${id}`;
