// Reads the events of `cursor-agent --output-format stream-json`.

import type { RunReport, Stop } from '../../../domain/agent/agent';
import { denialsOf, describeCall, sandboxRefusals } from '../output/denials';
import { parseEvent, readEvents } from '../output/events';
import { reviewInText, summaryOf } from '../output/review';
import { messageSteps, toolStep } from '../output/steps';
import { FINISHED, stopFromMessage, stopWithoutResult } from '../output/stops';
import type { Progress, SavedRun } from '../runtime';
import { sandboxStartupFailure } from '../sandbox/unavailable';

type Fields = Record<string, unknown>;

interface CursorEvent {
  type?: string;
  subtype?: string;
  session_id?: string;
  call_id?: string;
  cwd?: string;
  is_error?: boolean;
  result?: string;
  message?: { content?: { text?: string }[] };
  /** By the tool's name. A result has one key, which says how the call ended. */
  tool_call?: Record<string, { args?: Fields; result?: Record<string, Fields> }>;
}

const REFUSED = /^rejected$|permissionDenied$/i;

const textOf = ({ message }: CursorEvent): string => (message?.content ?? []).map(({ text }) => text ?? '').join('');
const toolName = (key: string): string => key.replace(/ToolCall$/, '');

/** What Cursor's own rules refused, or layby's sandbox around it. */
const denialsIn = ({ tool_call }: CursorEvent): string[] =>
  Object.entries(tool_call ?? {}).flatMap(([key, call]) =>
    Object.entries(call?.result ?? {}).flatMap(([ending, details]) => {
      if (REFUSED.test(ending)) return [describeCall(toolName(key), { ...details, ...call.args })];
      const texts = [details?.stderr, details?.stdout, details?.error, details?.errorMessage];
      return sandboxRefusals(texts.filter((text) => typeof text === 'string').join('\n'));
    }),
  );

function stopFrom(result: CursorEvent | undefined, started: boolean, run: SavedRun): Stop {
  if (!result)
    return sandboxStartupFailure(run, /Sandbox mode is enabled but not available.*/) ?? stopWithoutResult(run, started);
  return result.is_error ? stopFromMessage(result.result ?? 'The turn failed.', run) : FINISHED;
}

export async function report(run: SavedRun): Promise<RunReport> {
  let conversation: string | undefined;
  let result: CursorEvent | undefined;
  let cwd: string | undefined;
  let lastMessage = '';
  const denied: string[] = [];
  for await (const event of readEvents<CursorEvent>(run.stdout)) {
    conversation = event.session_id ?? conversation;
    cwd ??= event.cwd;
    if (event.type === 'result') result = event;
    else if (event.type === 'assistant') lastMessage = textOf(event) || lastMessage;
    else denied.push(...denialsIn(event));
  }
  const stop = stopFrom(result, conversation !== undefined, run);
  // `result` joins every message of the turn; the last one alone is the answer.
  const answer = lastMessage || (result?.result ?? '');
  return {
    ...stop,
    conversation: stop.stop === 'conversation_lost' ? undefined : conversation,
    summary: summaryOf(answer),
    review: stop.stop === 'finished' ? reviewInText(answer) : undefined,
    denied: denialsOf(denied.map((denial) => (cwd ? denial.replaceAll(`${cwd}/`, '') : denial))),
  };
}

export const showsReply = (line: string): boolean =>
  ['assistant', 'tool_call'].includes(parseEvent<CursorEvent>(line)?.type ?? '');

export function progress(line: string): Progress {
  const { type, subtype, call_id = '' } = parseEvent<CursorEvent>(line) ?? {};
  if (type === 'result') return { turn: 'ended' };
  if (type !== 'tool_call') return {};
  return subtype === 'started' ? { started: [call_id] } : { completed: [call_id] };
}

export function steps(line: string): string[] {
  const event = parseEvent<CursorEvent>(line) ?? {};
  if (event.type === 'assistant') return messageSteps(textOf(event));
  if (event.type !== 'tool_call' || event.subtype !== 'started') return [];
  return Object.entries(event.tool_call ?? {}).map(([key, call]) => toolStep(toolName(key), call?.args));
}
