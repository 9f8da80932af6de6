import { accessSync, constants, statSync } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import type { RuntimeName } from '../../domain/agent/agent';
import { RESPONSE_TO, type StopResponse } from '../../domain/agent/stop-policy';
import { LaybyError, messageOf } from '../../domain/errors';
import { localTime } from '../../domain/time';
import { action, integer } from '../action';
import { table } from '../terminal';

interface ExplainOptions {
  runtime: string;
  now?: string;
  exitCode?: number;
  stderr?: string;
}

const RESPONSE_TEXT: Record<StopResponse, string> = {
  go_on: 'goes on',
  wait_for_reset: 'waits for the reset, then resumes the conversation',
  wait_for_admission: 'waits until it may run again, then resumes the conversation',
  back_off: 'backs off and tries again, at no cost in retries',
  ask: 'asks a person',
  new_conversation: 'starts a new conversation with a hand-over note',
  retry: 'retries, then asks a person',
};

function isoTime(text: string): string {
  const { DateTime } = require('luxon') as typeof import('luxon');
  const time = /^\d{4}-/.test(text) && DateTime.fromISO(text).toISO();
  if (time) return time;
  throw new InvalidArgumentError('Give a time such as 2027-01-02T15:00:00Z.');
}

function requireFile(path: string): string {
  try {
    accessSync(path, constants.R_OK);
    if (statSync(path).isFile()) return path;
    throw new Error('it is not a regular file');
  } catch (error) {
    throw new LaybyError(
      'invalid',
      `${path} cannot be read (${messageOf(error)}); name a file that holds a run's output.`,
    );
  }
}

export function register(program: Command): void {
  action<ExplainOptions>(
    program
      .command('agent')
      .description('explain why an agent stopped')
      .command('explain <file>')
      .description("say what layby makes of a run's saved standard output")
      .requiredOption('--runtime <name>', 'claude, codex, cursor or command')
      .option('--now <time>', 'when the run ended, in ISO 8601 (default: now)', isoTime)
      .option('--exit-code <n>', "the run's exit code", integer(0, 255))
      .option('--stderr <file>', "the run's standard error"),
    async ([file], options) => {
      const { runtimes } = await import('../../adapters/agents/runtimes');
      const runtime = options.runtime.toLowerCase();
      if (!Object.hasOwn(runtimes, runtime)) {
        throw new LaybyError(
          'invalid',
          `There is no runtime "${options.runtime}"; use ${Object.keys(runtimes).join(', ')}.`,
        );
      }
      const now = options.now ? Date.parse(options.now) : Date.now();
      const { stop, until, window, reason, conversation } = await runtimes[runtime as RuntimeName].report({
        stdout: requireFile(file),
        stderr: options.stderr && requireFile(options.stderr),
        exitCode: options.exitCode ?? null,
        now,
      });
      const rows = [
        ['Stop', stop],
        ...(until ? [['Until', `${localTime(until, now)}${Date.parse(until) <= now ? ' (already past)' : ''}`]] : []),
        ...(window ? [['Window', window]] : []),
        ['Reason', reason],
        ['layby', RESPONSE_TEXT[RESPONSE_TO[stop]]],
      ];
      return { fields: { stop, until, window, reason, conversation }, text: () => table(rows) };
    },
  );
}
