// What `codex exec --json` prints, and what it means.
import type { RunReport, Stop, WindowUsage } from '../../../domain/agent/agent';
import { coversOneModel } from '../../../domain/agent/model-gate';
import { iso, MINUTE } from '../../../domain/time';
import { denialsOf } from '../output/denials';
import { parseEvent, readEvents } from '../output/events';
import { reviewInText, summaryOf } from '../output/review';
import { messageSteps, problemStep, toolStep } from '../output/steps';
import { FINISHED, overageStop, stopFromMessage, stopOf, stopWithoutResult } from '../output/stops';
import type { Progress, SavedRun } from '../runtime';
import { sandboxStartupFailure, sandboxUnavailable } from '../sandbox/unavailable';
import { readRollout } from './codex-rollout';

interface Item {
  id?: string;
  type?: string;
  text?: string;
  message?: string;
  command?: string;
  aggregated_output?: string;
  exit_code?: number | null;
  changes?: { path?: string }[];
  tool?: string;
  query?: string;
}

interface CodexEvent {
  type?: string;
  thread_id?: string;
  message?: string;
  error?: { message?: string };
  item?: Item;
  usage?: { input_tokens?: number; output_tokens?: number };
}

const SANDBOX_ERROR = /^(?:bwrap|sandbox-exec): .*/;
const SANDBOX_AT_START = /\b(?:bwrap|sandbox-exec): .*/;
const WORKSPACE_LIMIT = /out of credits|spend cap/i;

/** The message omits seconds, so use the reset time of a window in the same minute, or else the minute's end. */
function withExactReset(cap: Stop, windows: WindowUsage[]): Stop {
  if (!cap.until) return cap;
  const stated = Date.parse(cap.until);
  const exact = windows.find(({ until }) => until && Math.abs(Date.parse(until) - stated) < MINUTE);
  const window = coversOneModel(cap.window) ? cap.window : (exact?.window ?? cap.window);
  return { ...cap, until: exact?.until ?? iso(stated + MINUTE), window };
}

/** A workspace plan words a full window as a lack of the credits that would carry on past it. */
function withFullWindow(stop: Stop, windows: WindowUsage[], now: number): Stop {
  const resetOf = ({ until }: WindowUsage): number => (until ? Date.parse(until) : 0);
  const [last] = windows
    .filter((each) => each.percent >= 100 && resetOf(each) > now)
    .sort((a, b) => resetOf(b) - resetOf(a));
  if (!last || !WORKSPACE_LIMIT.test(stop.reason)) return stop;
  return stopOf('usage_capped', `The plan's window is used up. ${stop.reason}`, last.until, last.window);
}

export async function report(run: SavedRun): Promise<RunReport> {
  let thread: string | undefined;
  let end: CodexEvent | undefined;
  let lastMessage = '';
  // With no file to hide, codex starts even if its sandbox is broken; every command then fails with that error.
  let sandboxError: string | undefined;
  let ranCommand = false;
  for await (const event of readEvents<CodexEvent>(run.stdout)) {
    if (event.type === 'thread.started') thread = event.thread_id;
    else if (event.type?.startsWith('turn.')) end = event.type === 'turn.started' ? undefined : event;
    else if (event.item?.type === 'agent_message') lastMessage = event.item.text ?? '';
    else if (typeof event.item?.exit_code === 'number') {
      sandboxError =
        event.item.exit_code === 0 ? undefined : SANDBOX_ERROR.exec(event.item.aggregated_output ?? '')?.[0];
      ranCommand ||= !sandboxError;
    }
  }

  const { windows = [], denied = [] } = run.live && thread ? await readRollout(thread, run.live.env) : {};
  let stop = FINISHED;
  if (sandboxError && !ranCommand) stop = sandboxUnavailable(sandboxError);
  else if (!thread && !end) stop = sandboxStartupFailure(run, SANDBOX_AT_START) ?? stopWithoutResult(run, false);
  else if (!end) stop = stopWithoutResult(run, true);
  else if (end.type !== 'turn.completed') stop = stopFromMessage(end.error?.message ?? 'The turn failed.', run);
  if (run.live && stop.stop === 'usage_capped') stop = withExactReset(stop, windows);
  if (stop.stop === 'billing') stop = withFullWindow(stop, windows, run.now);

  const usage = end?.usage;
  const [fullest] = windows;
  return {
    ...stop,
    conversation: stop.stop === 'conversation_lost' ? undefined : thread,
    summary: summaryOf(lastMessage),
    review: stop.stop === 'finished' ? reviewInText(lastMessage) : undefined,
    denied: denialsOf(denied),
    tokens: usage && { input_tokens: usage.input_tokens ?? 0, output_tokens: usage.output_tokens ?? 0, cost_usd: 0 },
    cumulative: ['input_tokens', 'output_tokens'],
    windowUse: fullest,
    // Past a full window, codex goes on only by spending credits.
    overage:
      stop.stop === 'finished' && fullest && fullest.percent >= 100
        ? overageStop(fullest.until, fullest.window)
        : undefined,
  };
}

export function showsReply(line: string): boolean {
  const item = parseEvent<CodexEvent>(line)?.item;
  return item !== undefined && item.type !== 'error';
}

export function progress(line: string): Progress {
  const { type, item } = parseEvent<CodexEvent>(line) ?? {};
  if (type?.startsWith('turn.')) return { turn: type === 'turn.started' ? 'goes_on' : 'ended' };
  // A to-do list is an item too, and stays open for the whole turn.
  if (!item?.id || item.type === 'todo_list') return {};
  return type === 'item.completed' ? { completed: [item.id] } : { started: [item.id] };
}

export function steps(line: string): string[] {
  const { type, message, item } = parseEvent<CodexEvent>(line) ?? {};
  if (type === 'error') return [problemStep(message)];
  if (type === 'item.started' && item?.type === 'command_execution') return [toolStep('shell', { ...item })];
  if (type !== 'item.completed' || !item) return [];
  if (item.type === 'agent_message') return messageSteps(item.text);
  if (item.type === 'error') return [problemStep(item.message)];
  if (item.type === 'file_change') return (item.changes ?? []).map((change) => toolStep('Edit', change));
  if (item.type === 'mcp_tool_call' || item.type === 'web_search')
    return [toolStep(item.tool ?? 'Search', { ...item })];
  return item.exit_code ? [problemStep(`Exit code ${item.exit_code}`)] : [];
}
