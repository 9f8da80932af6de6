// What `claude -p --output-format stream-json` prints, and what it means.
import type { RunReport, Stop, StopKind, Tokens, WindowUsage } from '../../../domain/agent/agent';
import { denialsOf, describeCall, sandboxRefusals } from '../output/denials';
import { parseEvent, readEvents } from '../output/events';
import { fromEpoch, resetTime } from '../output/reset-time';
import { reviewInText, reviewOf, summaryOf } from '../output/review';
import { messageSteps, problemStep, toolStep } from '../output/steps';
import { FINISHED, overageStop, stopFromMessage, stopOf, stopWithoutResult } from '../output/stops';
import type { Progress, SavedRun } from '../runtime';
import { sandboxUnavailable } from '../sandbox/unavailable';

interface WindowInfo {
  utilization?: number;
  resetsAt?: number;
}

interface LimitInfo extends WindowInfo {
  status?: string;
  rateLimitType?: string;
  overageDisabledReason?: string;
  errorCode?: string;
  canUserPurchaseCredits?: boolean;
  isUsingOverage?: boolean;
  unifiedWindows?: Record<string, WindowInfo>;
}

interface Block {
  type?: string;
  id?: string;
  tool_use_id?: string;
  text?: string;
  name?: string;
  input?: Record<string, unknown>;
  is_error?: boolean;
  content?: unknown;
}

export interface ClaudeEvent {
  type?: string;
  subtype?: string;
  session_id?: string;
  cwd?: string;
  tool_use_id?: string;
  permission_denials?: { tool_name?: string; tool_input?: Record<string, unknown> }[];
  parent_tool_use_id?: string | null;
  message?: { id?: string; usage?: Record<string, number>; model?: string; content?: Block[] | string };
  rate_limit_info?: LimitInfo;
  error?: string;
  api_error?: string;
  api_error_status?: number | null;
  api_error_params?: { rate_limit_info?: LimitInfo };
  is_error?: boolean;
  result?: string;
  errors?: string[];
  terminal_reason?: string;
  startup_failure_reason?: string;
  structured_output?: unknown;
  total_cost_usd?: number;
  usage?: Record<string, number>;
}

/** The parts of a transcript that determine its report. */
interface TranscriptSummary {
  conversation?: string;
  result?: ClaudeEvent;
  /** The CLI's own message about the API's refusal, unless the model has answered since. */
  refusal?: ClaudeEvent;
  limit?: LimitInfo;
  windowUse?: WindowUsage;
  lastMessage?: string;
  denied: string[];
}

const ERRORS: Record<string, StopKind> = {
  billing_error: 'billing',
  authentication_failed: 'auth',
  oauth_org_not_allowed: 'auth',
  server_error: 'outage',
  overloaded: 'outage',
};

/** Values of `overageDisabledReason` that mean an administrator has left this login no usage at all. */
const NO_ALLOWANCE = /^(?:(?:member|seat_tier|org_service)_level_disabled|\w+_zero_credit_limit)$/;
/** These call a subagent, whose own tool calls show whether it is at work. */
const SUBAGENT_TOOLS = ['Agent', 'Task'];

const blocksOf = ({ message }: ClaudeEvent): Block[] => (Array.isArray(message?.content) ? message.content : []);
const textOf = (event: ClaudeEvent): string =>
  blocksOf(event)
    .map((block) => block.text ?? '')
    .join('');
const isReply = (event: ClaudeEvent): boolean =>
  event.type === 'assistant' && !event.error && event.message?.model !== '<synthetic>';
const isRejected = (limit?: LimitInfo): limit is LimitInfo => !!limit?.status && !limit.status.startsWith('allowed');

export function windowsOf(limit: LimitInfo): WindowUsage[] {
  return [[limit.rateLimitType ?? null, limit] as const, ...Object.entries(limit.unifiedWindows ?? {})].flatMap(
    ([window, { utilization, resetsAt }]) =>
      typeof utilization === 'number'
        ? [{ percent: Math.round(utilization * 100), until: fromEpoch(resetsAt), window }]
        : [],
  );
}

const fullestWindow = (limit: LimitInfo): WindowUsage | undefined =>
  windowsOf(limit).sort((a, b) => b.percent - a.percent)[0];

/** What an event shows to have been refused. `calls` holds the tool calls that have no result yet. */
function denialsIn(event: ClaudeEvent, calls: Map<string | undefined, Block>): string[] {
  // Only the result lists every denial, but a run that is killed has none.
  if (event.type === 'result')
    return (event.permission_denials ?? []).map(({ tool_name, tool_input }) => describeCall(tool_name, tool_input));
  const denied = event.subtype === 'permission_denied' && calls.get(event.tool_use_id);
  if (denied) return [describeCall(denied.name, denied.input)];
  return blocksOf(event).flatMap((block) => {
    if (block.type === 'tool_use') calls.set(block.id, block);
    if (block.type !== 'tool_result') return [];
    const isCommand = calls.get(block.tool_use_id)?.name === 'Bash';
    calls.delete(block.tool_use_id);
    return isCommand && typeof block.content === 'string' ? sandboxRefusals(block.content) : [];
  });
}

async function summarizeTranscript(path: string): Promise<TranscriptSummary> {
  const seen: TranscriptSummary = { denied: [] };
  const calls = new Map<string | undefined, Block>();
  let cwd: string | undefined;
  for await (const event of readEvents<ClaudeEvent>(path)) {
    cwd ??= event.cwd;
    seen.denied.push(...denialsIn(event, calls).map((denial) => (cwd ? denial.replaceAll(`${cwd}/`, '') : denial)));
    if (event.type === 'result') seen.result = event;
    else if (event.subtype === 'init') seen.conversation = event.session_id;
    else if (event.type === 'rate_limit_event' && event.rate_limit_info) {
      seen.limit = event.rate_limit_info;
      seen.windowUse = fullestWindow(seen.limit) ?? seen.windowUse;
    } else if (event.type === 'assistant' && !event.parent_tool_use_id) {
      seen.refusal = event.error ? event : undefined;
      if (!isReply(event)) continue;
      // A reply after a result starts a new, unfinished turn, and makes an earlier rate-limit rejection obsolete.
      seen.result = undefined;
      if (isRejected(seen.limit) && !seen.limit.isUsingOverage) seen.limit = undefined;
      seen.lastMessage = textOf(event) || seen.lastMessage;
    }
  }
  return seen;
}

function stopFromLimit(limit: LimitInfo, text: string, run: SavedRun): Stop | undefined {
  const window = limit.rateLimitType ?? null;
  const noCredits = !window && limit.overageDisabledReason === 'out_of_credits';
  if (noCredits || [limit.errorCode, limit.overageDisabledReason].includes('credits_required')) {
    const remedy =
      limit.canUserPurchaseCredits === false
        ? 'This login cannot buy them; ask its administrator.'
        : 'Buy some, or swap the profile.';
    return stopOf('billing', `The account needs usage credits. ${remedy} ${text}`, null, window);
  }
  if (!window) {
    const reason = limit.overageDisabledReason ?? '';
    return NO_ALLOWANCE.test(reason)
      ? stopOf('billing', `No reset will lift this limit (${reason}). ${text}`)
      : undefined;
  }
  if (!/^(?:five_hour|seven_day)/.test(window)) {
    return stopOf(
      'billing',
      `claude was refused by a limit that layby does not know, "${window}". ${text}`,
      null,
      window,
    );
  }
  return stopOf(
    'usage_capped',
    text || `The ${window.replaceAll('_', ' ')} window is used up.`,
    fromEpoch(limit.resetsAt) ?? resetTime(text, run, window),
    window,
  );
}

function stopFrom({ result, refusal, limit: lastLimit, conversation }: TranscriptSummary, run: SavedRun): Stop {
  if (result && !result.is_error && result.subtype === 'success') return FINISHED;
  const text = result?.result || result?.errors?.join(' ') || (refusal ? textOf(refusal) : '');
  if (result?.startup_failure_reason === 'resume_target_not_found') return stopOf('conversation_lost', text);
  if (result?.startup_failure_reason === 'sandbox_required_unavailable')
    return sandboxUnavailable(text.split(' · ')[0] ?? '');
  // The profile's own arguments may have set a lower ceiling.
  if (result?.subtype === 'error_max_budget_usd' && text.includes(`($${run.live?.allowance})`))
    return stopOf('held', 'It has used the share of the budget that one run gets.');
  if (/^error_max_(?:turns|budget)/.test(result?.subtype ?? '')) return stopOf('budget', text);
  if (result?.terminal_reason?.startsWith('aborted')) return stopOf('interrupted', 'The agent was interrupted.');

  // On paid overage the window always shows as rejected, so that is not why the run failed.
  const limit = refusal?.api_error_params?.rate_limit_info ?? lastLimit;
  const rejected = isRejected(limit) && !limit.isUsingOverage;
  const limited = rejected ? stopFromLimit(limit, text, run) : undefined;
  if (limited) return limited;
  if (!result && !refusal) return stopWithoutResult(run, conversation !== undefined);

  const classified = stopFromMessage(text || `claude ended with ${result?.subtype}.`, run);
  const errorKind = ERRORS[refusal?.error ?? ''];
  if (errorKind && !classified.until) return stopOf(errorKind, text);
  const status = (result ?? refusal)?.api_error_status ?? 0;
  // The same request would be refused again, whatever words the refusal has.
  if (status === 400 && classified.stop === 'outage') return stopOf('failed', text);
  if (classified.stop !== 'failed') return classified;
  if ((result ?? refusal)?.api_error === 'usage_limit_reached')
    return stopOf('usage_capped', text, resetTime(text, run));
  if (rejected || status === 429) return stopOf('throttled', text);
  return status >= 500 ? stopOf('outage', text) : classified;
}

export const tokensOf = ({ usage = {}, total_cost_usd = 0 }: ClaudeEvent): Tokens => ({
  input_tokens:
    (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0),
  output_tokens: usage.output_tokens ?? 0,
  cost_usd: total_cost_usd,
});

export async function report(run: SavedRun): Promise<RunReport> {
  const seen = await summarizeTranscript(run.stdout);
  const { result, limit } = seen;
  const stop = stopFrom(seen, run);
  const answer = stop.stop === 'finished' ? result : undefined;
  return {
    ...stop,
    conversation: stop.stop === 'conversation_lost' ? undefined : seen.conversation,
    summary: summaryOf(answer?.result || seen.lastMessage),
    review: answer && (reviewOf(answer.structured_output) ?? reviewInText(answer.result ?? '')),
    denied: denialsOf(seen.denied),
    tokens: result && tokensOf(result),
    cumulative: ['cost_usd'],
    windowUse: seen.windowUse,
    overage: limit?.isUsingOverage ? overageStop(fromEpoch(limit.resetsAt), limit.rateLimitType ?? null) : undefined,
  };
}

export const showsReply = (line: string): boolean => isReply(parseEvent<ClaudeEvent>(line) ?? {});

export function progress(line: string): Progress {
  const event = parseEvent<ClaudeEvent>(line) ?? {};
  if (event.type === 'result') return { turn: 'ended' };
  const blocks = blocksOf(event);
  return {
    turn: event.type === 'assistant' || event.subtype === 'init' ? 'goes_on' : undefined,
    started: blocks.flatMap(({ type, name = '', id = '' }) =>
      type === 'tool_use' && !SUBAGENT_TOOLS.includes(name) ? id : [],
    ),
    completed: blocks.flatMap(({ type, tool_use_id = '' }) => (type === 'tool_result' ? tool_use_id : [])),
  };
}

export function steps(line: string): string[] {
  const event = parseEvent<ClaudeEvent>(line) ?? {};
  if (event.subtype === 'api_retry') return [problemStep(`Retrying after ${event.error}`)];
  if (event.type === 'result') return (event.errors ?? []).map(problemStep);
  if (event.type === 'assistant' && event.error) return [problemStep(textOf(event))];
  return blocksOf(event).flatMap((block) => {
    if (block.type === 'tool_use') return [toolStep(block.name ?? 'tool', block.input)];
    if (block.is_error && typeof block.content === 'string') return [problemStep(block.content)];
    return event.type === 'assistant' ? messageSteps(block.text) : [];
  });
}
