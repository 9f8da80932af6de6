import type { Stop, StopKind } from '../../../domain/agent/agent';
import { ONE_MODEL } from '../../../domain/agent/model-gate';
import { oneLine } from '../../../domain/text';
import { readTail } from '../../../system/files';
import type { SavedRun } from '../runtime';
import { type Clock, resetTime } from './reset-time';

const LONGEST_REASON = 600;
const LONGEST_MESSAGE = 4000;

/** An HTTP status where a message reports one, and not just any number. */
const status = (codes: string): string => `(?:status|error|http|code)\\W{1,3}(?:${codes})\\b|\\((?:${codes})\\)`;

// Order matters: a cap's message also mentions credits, and a throttling message says "not your usage limit".
const MESSAGES: [StopKind, RegExp][] = [
  [
    'conversation_lost',
    /no (?:conversation|rollout) found|(?:session|thread|chat) not found|prompt is too long|context window/i,
  ],
  ['usage_capped', /will regain access|out of (?:\w+ )?messages/i],
  ['throttled', /not your usage limit/i],
  // No reset lifts these.
  [
    'billing',
    /(?:hit|reached) your [\w '’]{0,30}spend(?:ing)? (?:limit|cap)|disabled (?:by your admin|for your org)|limit is set to \$0|seat type does ?n.t include/i,
  ],
  [
    'usage_capped',
    /(?:hit|reached) your (?!rate)[\w .-]{0,30}limit|(?:usage|hour|session|weekly|monthly) limit (?:reached|exceeded)|out of (?:extra )?usage\W+resets/i,
  ],
  [
    'billing',
    new RegExp(
      `quota exceeded|insufficient.quota|credit balance|out of (?:\\w+ )?(?:credits|usage)|billing|upgrade to|not (?:included|available) (?:in|on|with) your plan|${status('402')}`,
      'i',
    ),
  ],
  [
    'auth',
    new RegExp(
      `unauthori[sz]ed|authenticat|not (?:logged|signed) in|(?:log|sign) ?in again|/login|(?:invalid|incorrect|missing) api key|missing environment variable|token (?:has |was )?(?:expired|revoked)|${status('401|403')}`,
      'i',
    ),
  ],
  ['throttled', new RegExp(`too many requests|rate.limit|${status('429')}`, 'i')],
  [
    'outage',
    new RegExp(
      `overloaded|at capacity|high demand|unavailable|server error|connection (?:failed|refused|reset|error|closed)|stream disconnected|error sending request|timed out|\\bE(?:CONN[A-Z]+|NOTFOUND|TIMEDOUT|AI_AGAIN)\\b|${status('5\\d\\d|408')}`,
      'i',
    ),
  ],
];

export const stopOf = (
  stop: StopKind,
  reason: string,
  until: string | null = null,
  window: string | null = null,
): Stop => ({
  stop,
  until,
  window,
  reason: oneLine(reason, LONGEST_REASON),
});

export const FINISHED: Stop = stopOf('finished', 'The agent ended its turn.');

export const overageStop = (until: string | null, window: string | null): Stop =>
  stopOf('usage_capped', 'The plan is used up, and further runs would be paid for by use.', until, window);

function parseWindow(text: string): string | null {
  const model = /\b(opus|sonnet|fable)(?: weekly)? limit/i.exec(text)?.[1];
  if (model) return `seven_day_${model.toLowerCase()}`;
  if (/switch to another model/i.test(text)) return ONE_MODEL;
  if (/(?:5|five)\Whour|session limit/i.test(text)) return 'five_hour';
  return /weekly|(?:7|seven)\Wday/i.test(text) ? 'seven_day' : null;
}

/** Classifies a CLI's own error message. Never pass model output, which may quote any of these patterns. */
export function stopFromMessage(message: string, clock: Clock): Stop {
  const text = message.slice(0, LONGEST_MESSAGE);
  const kind = MESSAGES.find(([, pattern]) => pattern.test(text))?.[0] ?? 'failed';
  if (kind !== 'usage_capped') return stopOf(kind, text);
  const window = parseWindow(text);
  return stopOf(kind, text, resetTime(text, clock, window), window);
}

/** The last lines of standard error, where a program says why it gave up. */
const stderrTail = ({ stderr }: SavedRun): string[] =>
  (stderr ? readTail(stderr) : '')
    .split('\n')
    .filter((line) => line.trim() && !/^warning\b/i.test(line))
    .slice(-5);

export const wasSignalled = ({ exitCode }: SavedRun): boolean => exitCode !== null && exitCode > 128 && exitCode < 160;

export const describeExit = (run: SavedRun): string =>
  [`The agent exited with code ${run.exitCode}.`, ...stderrTail(run)].join(' ');

/** The stop of a run whose output has no final event. `started` is whether a conversation had begun. */
export function stopWithoutResult(run: SavedRun, started: boolean): Stop {
  const interrupted = stopOf('interrupted', 'The agent was stopped before it ended its turn.');
  if (wasSignalled(run)) return interrupted;
  const stderrLines = stderrTail(run);
  // A CLI that dies at once may have printed its message as plain text on either stream.
  const printed = started || run.exitCode === 0 ? '' : readTail(run.stdout).replace(/^\s*\{.*$/gm, '');
  const classified = stopFromMessage([printed, ...stderrLines].join('\n'), run);
  if (classified.stop !== 'failed') return classified;
  if (started || run.exitCode === null) return interrupted;
  return stopOf('failed', describeExit(run));
}
