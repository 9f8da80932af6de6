// The CLI's side of waiting in line, shared by locks and stacks.
import type { Command } from 'commander';
import { type CallOptions, newRequestId } from '../client/call';
import { LaybyError } from '../domain/errors';
import { LONG_WAIT, parseDuration } from '../domain/time';
import { Interrupted, withReceiptLimit } from './action';
import { showProgress } from './terminal';

export interface LineOptions {
  owner?: string;
  priority?: string;
  purpose?: string;
  timeout?: string;
  holdOnTimeout?: string;
}

export const withLineOptions = (command: Command): Command =>
  withReceiptLimit(command)
    .option('--priority <level>', 'low, normal (the default) or high')
    .option('--purpose <text>', 'shown to those who wait behind')
    .option('--timeout <duration>', `how long to wait in line (default: ${LONG_WAIT})`)
    .option('--hold-on-timeout <duration>', `how long the place is held after that (default: ${LONG_WAIT})`)
    .option('--owner <name>', 'whose place it is (default: LAYBY_OWNER, else this worktree)');

type LineInput = Omit<LineOptions, 'holdOnTimeout'> & { hold_on_timeout?: string };

export function lineInput({ owner, priority, purpose, timeout, holdOnTimeout }: LineOptions): LineInput {
  return { owner, priority, purpose, timeout, hold_on_timeout: holdOnTimeout };
}

export interface Waiting {
  timeout?: string;
  /** Gives the place up, after Ctrl-C. */
  giveUp?(request: string): Promise<unknown>;
}

/** A wait may end with a stack that came up meanwhile. Inside a sandbox that needs it, this lets its ports through. */
function carryPortsIn(): void {
  const script = process.env.LAYBY_CARRY_PORTS;
  if (!script) return;
  (require('node:child_process') as typeof import('node:child_process')).spawnSync('/bin/sh', [script], {
    stdio: 'ignore',
  });
}

/** Makes a call that waits: it shows progress, rides out outages until `timeout`, and ends at a signal. */
export async function waitFor<T>(
  makeCall: (options: CallOptions) => Promise<T>,
  { timeout, giveUp }: Waiting = {},
): Promise<T> {
  const request = newRequestId();
  const stopper = new AbortController();
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  const interrupt = (signal: NodeJS.Signals): void => stopper.abort(new Interrupted(signal));
  const deadline = timeout === undefined ? Number.POSITIVE_INFINITY : Date.now() + (parseDuration(timeout) ?? 0);
  for (const signal of signals) process.once(signal, interrupt);
  try {
    const result = await makeCall({ request, deadline, signal: stopper.signal, onProgress: showProgress });
    carryPortsIn();
    return result;
  } catch (error) {
    // Only Ctrl-C is a decision; after any other signal the place is held.
    if (error instanceof Interrupted && error.signal === 'SIGINT') await giveUp?.(request).catch(() => {});
    throw error;
  } finally {
    for (const signal of signals) process.off(signal, interrupt);
  }
}

/** `waitFor` for a place in line. If the daemon is away at the deadline, nobody can say that the place is held. */
export function waitInLine<T>(
  makeCall: (options: CallOptions) => Promise<T>,
  { timeout = LONG_WAIT, giveUp }: Waiting,
): Promise<T> {
  return waitFor(makeCall, { timeout, giveUp }).catch((error) => {
    if (!(error instanceof LaybyError) || error.details.code !== 'DAEMON_UNREACHABLE') throw error;
    const message =
      'The deadline passed during an outage, so the hold on the place could not be confirmed; nothing was cancelled.';
    const recovery = 'run the same command again';
    throw new LaybyError('deadline', message, { ...error.details, code: 'PARK_HOLD_UNCONFIRMED', recovery });
  });
}
