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

export interface WaitForOptions {
  timeout?: string;
  /** Gives the place up, after Ctrl-C. */
  giveUp?(request: string): Promise<unknown>;
}

/** A stack may have come up during the wait. In a sandbox that needs it, this forwards the stack's ports. */
function forwardPortsIntoSandbox(): void {
  const script = process.env.LAYBY_CARRY_PORTS;
  if (!script) return;
  (require('node:child_process') as typeof import('node:child_process')).spawnSync('/bin/sh', [script], {
    stdio: 'ignore',
  });
}

/** Makes a call that waits: it shows progress, rides out outages until `timeout`, and ends at a signal. */
export async function waitFor<T>(
  makeCall: (options: CallOptions) => Promise<T>,
  { timeout, giveUp }: WaitForOptions = {},
): Promise<T> {
  const request = newRequestId();
  const controller = new AbortController();
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  const interrupt = (signal: NodeJS.Signals): void => controller.abort(new Interrupted(signal));
  const deadline = timeout === undefined ? Number.POSITIVE_INFINITY : Date.now() + (parseDuration(timeout) ?? 0);
  for (const signal of signals) process.once(signal, interrupt);
  try {
    const result = await makeCall({ request, deadline, signal: controller.signal, onProgress: showProgress });
    forwardPortsIntoSandbox();
    return result;
  } catch (error) {
    // Only Ctrl-C gives the place up; after any other signal it is held.
    if (error instanceof Interrupted && error.signal === 'SIGINT') await giveUp?.(request).catch(() => {});
    throw error;
  } finally {
    for (const signal of signals) process.off(signal, interrupt);
  }
}

/** `waitFor` for a place in line. If the daemon is down at the deadline, the hold on the place is unconfirmed. */
export function waitInLine<T>(
  makeCall: (options: CallOptions) => Promise<T>,
  { timeout = LONG_WAIT, giveUp }: WaitForOptions,
): Promise<T> {
  return waitFor(makeCall, { timeout, giveUp }).catch((error) => {
    if (!(error instanceof LaybyError) || error.details.code !== 'DAEMON_UNREACHABLE') throw error;
    const message =
      'The deadline passed during an outage, so the hold on the place could not be confirmed; nothing was cancelled.';
    const recovery = 'run the same command again';
    throw new LaybyError('deadline', message, { ...error.details, code: 'PARK_HOLD_UNCONFIRMED', recovery });
  });
}
