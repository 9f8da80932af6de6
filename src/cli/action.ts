// How every command ends: human-readable text or one JSON receipt, and an exit code.

import { type Command, InvalidArgumentError } from 'commander';
import { failureReceipt, fitReceipt, type Receipt, receiptOf } from '../client/receipt';
import { EXIT, toFailure } from '../domain/errors';
import { helpFor } from '../domain/symptoms';
import { toJson } from '../domain/text';
import { clearLiveLine, next, paint, print, write } from './terminal';
import { commandName, toUserError } from './usage';

export interface Reply {
  /** The receipt's fields. */
  fields: object;
  /** The text that is printed without `--json`. */
  text?: () => string;
  exit?: number;
  /** Another program has written to standard output, and may have left a line open. */
  afterOutput?: boolean;
}

interface ReceiptOptions {
  command: string;
  json: boolean;
  maxBytes?: number;
}

/** Thrown when a signal ends a wait. */
export class Interrupted extends Error {
  constructor(
    readonly signal: NodeJS.Signals,
    readonly fields: object = {},
  ) {
    super(`Interrupted by ${signal}.`);
  }
}

export const exitCodeOf = (signal: NodeJS.Signals): number =>
  128 + (require('node:os') as typeof import('node:os')).constants.signals[signal];

function end({ maxBytes }: ReceiptOptions, receipt: Receipt | undefined, exit: number, prefix = ''): never {
  clearLiveLine();
  if (receipt) write(1, `${prefix}${toJson(maxBytes ? fitReceipt(receipt, maxBytes) : receipt)}\n`);
  process.exit(exit);
}

export function finish(options: ReceiptOptions, { fields, text, exit = 0, afterOutput }: Reply): never {
  const output = options.json ? undefined : text?.();
  if (output) print(output);
  end(options, options.json ? receiptOf(options.command, fields) : undefined, exit, afterOutput ? '\n' : '');
}

export function finishWithError(options: ReceiptOptions, error: unknown): never {
  if (error instanceof Interrupted) {
    const fields = { outcome: 'interrupted', code: 'INTERRUPTED', error: error.message, ...error.fields };
    finish(options, { fields, exit: exitCodeOf(error.signal) });
  }
  const failure = toFailure(error);
  if (!options.json) {
    print(`${paint('red', 'layby:')} ${failure.message}`, 2);
    if (failure.recovery) print(next(failure.recovery), 2);
    const help = helpFor(failure);
    if (help) print(`${paint('dim', 'Help:')} ${help}`, 2);
  }
  // The failure may have come after a command's own output.
  const prefix = / (run|test)$/.test(` ${options.command}`) ? '\n' : '';
  end(options, options.json ? failureReceipt(options.command, failure) : undefined, EXIT[failure.kind], prefix);
}

/** Gives a command its body, which gets the positional arguments and the options. */
export function action<Options, Args extends unknown[] = [string]>(
  command: Command,
  body: (args: Args, options: Options & { json?: boolean }) => Promise<Reply>,
): Command {
  return command.action(async () => {
    const { receiptMaxBytes, ...given } = command.optsWithGlobals();
    const options = { command: commandName(command), json: Boolean(given.json), maxBytes: receiptMaxBytes };
    try {
      finish(options, await body(command.processedArgs as Args, given as Options & { json?: boolean }));
    } catch (error) {
      finishWithError(options, toUserError(command, error));
    }
  });
}

/** An option parser for a whole number in a range. */
export const integer =
  (min: number, max: number = Number.MAX_SAFE_INTEGER): ((text: string) => number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(
      `Give a whole number from ${min}${max < Number.MAX_SAFE_INTEGER ? ` to ${max}` : ''}.`,
    );
  };

/** An option parser for a flag that may be repeated. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const withReceiptLimit = (command: Command): Command =>
  command.option('--receipt-max-bytes <bytes>', 'the largest receipt', integer(512, 65_536), 10_240);
