// Any program as an agent: its exit code says how it went, and the file `$LAYBY_RESULT` may say more.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { DateTime } from 'luxon';
import { z } from 'zod';
import { word } from '../../../config/fields';
import { validate } from '../../../config/validate';
import type { StopKind } from '../../../domain/agent/agent';
import { type RunReport, STOP_KINDS, type Stop } from '../../../domain/agent/agent';
import { describeProblems } from '../../../domain/errors';
import { readRange, readTail } from '../../../system/files';
import { parseEvent } from '../output/events';
import { fromIso } from '../output/reset-time';
import { reviewOf, reviewProblem, summaryOf } from '../output/review';
import { messageSteps } from '../output/steps';
import { describeExit, FINISHED, stopOf, wasSignalled } from '../output/stops';
import type { Gauge, Runtime, RunUse, SavedRun } from '../runtime';

const LARGEST_RESULT = 8 * 2 ** 20;

const amount = z.number().min(0).default(0);
const resultSchema = z.looseObject({
  stop: word(STOP_KINDS.filter((kind) => kind !== 'held') as [StopKind, ...StopKind[]]).nullish(),
  until: z
    .string()
    .refine((text) => DateTime.fromISO(text).isValid, 'give an ISO 8601 time')
    .nullish(),
  window: z.string().max(100).nullish(),
  reason: z.string().nullish(),
  summary: z.string().nullish(),
  usage: z.object({ input_tokens: amount, output_tokens: amount, cost_usd: amount }).optional(),
});
type Result = z.output<typeof resultSchema>;

const resultFile = (dir: string): string => join(dir, 'result.json');

/** The result, or what is wrong with it. `agent explain` is handed the result file itself. */
function readResult({ live, stdout }: { live?: { dir: string }; stdout: string }): Result | string {
  const text = readRange(live ? resultFile(live.dir) : stdout, 0, LARGEST_RESULT).bytes.toString();
  const value = parseEvent(text);
  if (!value) return live && text.trim() ? 'it is not one JSON object of at most 8 MB' : {};
  const result = validate(resultSchema, value);
  return result.problems ? describeProblems(result.problems).slice(0, -1) : result.value;
}

function stopFrom({ stop, until, window, reason }: Result, run: SavedRun): Stop {
  if (stop && stop !== 'finished') {
    return stopOf(stop, reason ?? `The agent reported ${stop}.`, fromIso(until ?? '', run), window);
  }
  if (run.exitCode === 0 || (run.exitCode === null && !run.live)) return FINISHED;
  if (run.exitCode === null || wasSignalled(run)) return stopOf('interrupted', 'The agent was killed.');
  return stopOf('failed', describeExit(run));
}

async function report(run: SavedRun): Promise<RunReport> {
  const result = readResult(run);
  if (typeof result === 'string')
    return { ...stopOf('failed', `The agent's $LAYBY_RESULT is not valid: ${result}.`), summary: '' };
  const stop = stopFrom(result, run);
  const review = stop.stop === 'finished' ? reviewOf(result) : undefined;
  const lacksReview = stop.stop === 'finished' && !review && run.live?.role === 'reviewer';
  return {
    ...stop,
    summary: summaryOf(result.summary ?? readTail(run.stdout, 20_000)),
    review,
    reviewProblem: lacksReview ? `In $LAYBY_RESULT: ${reviewProblem(result)}` : undefined,
    tokens: result.usage,
  };
}

/** A program may write its result more than once, with its usage so far. A half-written file changes nothing. */
function gauge(dir: string): Gauge {
  const use: RunUse = { readings: [] };
  let seen: string | undefined;
  return async () => {
    const stats = statSync(resultFile(dir), { throwIfNoEntry: false });
    const stamp = stats?.isFile() ? `${stats.mtimeMs} ${stats.size}` : undefined;
    const result = stamp && stamp !== seen ? readResult({ live: { dir }, stdout: '' }) : '';
    seen = stamp;
    if (typeof result !== 'string') use.tokens = result.usage ?? use.tokens;
    return use;
  };
}

export const command: Runtime = {
  command: async ({ bin, profile, env }) => ({ argv: [bin, ...profile.args], env }),
  report,
  gauge,
  // Output proves nothing here: a script may print before it finds itself capped.
  showsReply: () => false,
  steps: messageSteps,
};
