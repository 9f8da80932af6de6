// What `codex exec --json` prints, and what it means.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunReport, Stop, WindowUsage } from '../../../domain/agent/agent';
import type { Env } from '../../../domain/process';
import { iso, MINUTE } from '../../../domain/time';
import { readTail } from '../../../system/files';
import { userHome } from '../login';
import { parseEvent, readEvents } from '../output/events';
import { fromEpoch } from '../output/reset-time';
import { reviewInText, summaryOf } from '../output/review';
import { messageSteps, problemStep, toolStep } from '../output/steps';
import { FINISHED, overageStop, stopFromMessage, stopWithoutResult } from '../output/stops';
import type { SavedRun } from '../runtime';
import { sandboxStartupFailure, sandboxUnavailable } from '../sandbox/unavailable';

interface Item {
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

interface RateWindow {
  used_percent?: number;
  window_minutes?: number;
  resets_at?: number;
}

type RolloutEvent = { payload?: { rate_limits?: { primary?: RateWindow; secondary?: RateWindow } } };

const WINDOWS: Record<number, string> = { 300: 'five_hour', 10080: 'seven_day' };
const SANDBOX_ERROR = /^(?:bwrap|sandbox-exec): .*/;
const SANDBOX_AT_START = /\b(?:bwrap|sandbox-exec): .*/;
const ROLLOUT_TAIL = 2 ** 20;

const codexHome = (env: Env): string => env.CODEX_HOME || join(userHome(env), '.codex');

/** The account's usage windows, fullest first. Only the thread's rollout file has them. */
async function windowsOf(thread: string, env: Env): Promise<WindowUsage[]> {
  const sessions = join(codexHome(env), 'sessions');
  const files = await readdir(sessions, { recursive: true }).catch(() => []);
  const rollout = files.find((file) => file.endsWith(`${thread}.jsonl`));
  if (!rollout) return [];
  const limits = readTail(join(sessions, rollout), ROLLOUT_TAIL)
    .split('\n')
    .map((line) => parseEvent<RolloutEvent>(line)?.payload?.rate_limits)
    .findLast((each) => each?.primary || each?.secondary);
  return [limits?.primary, limits?.secondary]
    .flatMap((each) =>
      each
        ? [
            {
              percent: each.used_percent ?? 0,
              until: fromEpoch(each.resets_at),
              window: WINDOWS[each.window_minutes ?? 0] ?? null,
            },
          ]
        : [],
    )
    .sort((a, b) => b.percent - a.percent);
}

/** The message omits seconds, so use the reset time of a window in the same minute, or else the minute's end. */
function withExactReset(cap: Stop, windows: WindowUsage[]): Stop {
  if (!cap.until) return cap;
  const stated = Date.parse(cap.until);
  const exact = windows.find(({ until }) => until && Math.abs(Date.parse(until) - stated) < MINUTE);
  return { ...cap, until: exact?.until ?? iso(stated + MINUTE), window: exact?.window ?? cap.window };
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

  const windows = run.live && thread ? await windowsOf(thread, run.live.env) : [];
  let stop = FINISHED;
  if (sandboxError && !ranCommand) stop = sandboxUnavailable(sandboxError);
  else if (!thread && !end) stop = sandboxStartupFailure(run, SANDBOX_AT_START) ?? stopWithoutResult(run, false);
  else if (!end) stop = stopWithoutResult(run, true);
  else if (end.type !== 'turn.completed') stop = stopFromMessage(end.error?.message ?? 'The turn failed.', run);
  if (run.live && stop.stop === 'usage_capped') stop = withExactReset(stop, windows);

  const usage = end?.usage;
  const [fullest] = windows;
  return {
    ...stop,
    conversation: stop.stop === 'conversation_lost' ? undefined : thread,
    summary: summaryOf(lastMessage),
    review: stop.stop === 'finished' ? reviewInText(lastMessage) : undefined,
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
