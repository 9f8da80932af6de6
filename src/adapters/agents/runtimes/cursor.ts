// Written from Cursor's documentation of `cursor-agent`; unlike the other CLIs, it has never been run under layby.
import { join } from 'node:path';
import type { RunReport, Stop } from '../../../domain/agent/agent';
import type { Env } from '../../../domain/process';
import { confine } from '../../confinement/confine';
import { type LoginVariables, loginEnv } from '../login';
import { parseEvent, readEvents } from '../output/events';
import { reviewInText, summaryOf } from '../output/review';
import { messageSteps, toolStep } from '../output/steps';
import { FINISHED, stopFromMessage, stopWithoutResult } from '../output/stops';
import type { RunRequest, Runtime, SavedRun } from '../runtime';
import { sandboxStartupFailure } from '../sandbox/unavailable';

interface CursorEvent {
  type?: string;
  subtype?: string;
  session_id?: string;
  is_error?: boolean;
  result?: string;
  message?: { content?: { text?: string }[] };
  tool_call?: Record<string, { args?: Record<string, unknown> }>;
}

// CURSOR_API_KEY signs in to the same plan as the browser does, so there is no key to withhold.
const LOGIN: LoginVariables = {
  dir: 'CURSOR_CONFIG_DIR',
  tokens: ['CURSOR_API_KEY'],
  status: ['status'],
  signIn: ['login'],
};

const textOf = ({ message }: CursorEvent): string => (message?.content ?? []).map(({ text }) => text ?? '').join('');

// Cursor documents no sandbox for a run that asks nothing, and one sandbox cannot start inside another on macOS.
const roleFlags = ({ role }: RunRequest): string[] =>
  role === 'developer' ? ['--force', '--sandbox', 'disabled'] : ['--mode', 'ask'];

/** The CLI is confined whole, so it must still be able to keep its conversations and renew its login. */
const stateFolders = (env: Env): string[] => [
  '~/.cursor',
  '~/.local/share/cursor-agent',
  join(env.XDG_CONFIG_HOME || '~/.config', 'cursor'),
  ...(env[LOGIN.dir] ? [env[LOGIN.dir] as string] : []),
  ...(process.platform === 'darwin' ? ['~/Library/Keychains'] : []),
];

function confined(request: RunRequest, argv: string[], env: Env): Promise<string[]> {
  const { profile, role } = request;
  const writable = [...profile.writable, ...stateFolders({ ...env, ...profile.env })];
  const limits = { task: env.LAYBY_TASK ?? '', readsOnly: role !== 'developer', profile: { ...profile, writable } };
  return confine({ ...request, ...limits }, argv, 'sandbox: false');
}

function stopFrom(result: CursorEvent | undefined, started: boolean, run: SavedRun): Stop {
  if (!result)
    return sandboxStartupFailure(run, /Sandbox mode is enabled but not available.*/) ?? stopWithoutResult(run, started);
  return result.is_error ? stopFromMessage(result.result ?? 'The turn failed.', run) : FINISHED;
}

async function report(run: SavedRun): Promise<RunReport> {
  let conversation: string | undefined;
  let result: CursorEvent | undefined;
  let lastMessage = '';
  for await (const event of readEvents<CursorEvent>(run.stdout)) {
    conversation = event.session_id ?? conversation;
    if (event.type === 'result') result = event;
    else if (event.type === 'assistant') lastMessage = textOf(event) || lastMessage;
  }
  const stop = stopFrom(result, conversation !== undefined, run);
  // `result` joins every message of the turn; the last one alone is the answer.
  const answer = lastMessage || (result?.result ?? '');
  return {
    ...stop,
    conversation: stop.stop === 'conversation_lost' ? undefined : conversation,
    summary: summaryOf(answer),
    review: stop.stop === 'finished' ? reviewInText(answer) : undefined,
  };
}

export const cursor: Runtime = {
  bin: 'cursor-agent',
  login: LOGIN,
  async command(request) {
    const { bin, profile, resume } = request;
    const env = loginEnv(request, LOGIN);
    const argv = [
      bin,
      ...['-p', '--output-format', 'stream-json', '--trust'],
      ...roleFlags(request),
      ...(profile.model ? ['--model', profile.model] : []),
      ...(resume ? ['--resume', resume] : []),
      ...profile.args,
    ];
    return { argv: profile.sandbox ? await confined(request, argv, env) : argv, env };
  },
  report,
  showsReply: (line) => ['assistant', 'tool_call'].includes(parseEvent<CursorEvent>(line)?.type ?? ''),
  steps(line) {
    const event = parseEvent<CursorEvent>(line) ?? {};
    if (event.type === 'assistant') return messageSteps(textOf(event));
    if (event.type !== 'tool_call' || event.subtype !== 'started') return [];
    return Object.entries(event.tool_call ?? {}).map(([name, call]) =>
      toolStep(name.replace(/ToolCall$/, ''), call?.args),
    );
  },
};
