// A thread's rollout file, which has what `codex exec --json` leaves out.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { WindowUsage } from '../../../domain/agent/agent';
import type { Env } from '../../../domain/process';
import { sandboxRefusals } from '../output/denials';
import { parseEvent, readEvents } from '../output/events';
import { fromEpoch } from '../output/reset-time';
import { codexHome } from '../settings/codex';

interface RateWindow {
  used_percent?: number;
  window_minutes?: number;
  resets_at?: number;
}

export interface Payload {
  type?: string;
  call_id?: string;
  info?: { total_token_usage?: { input_tokens?: number; output_tokens?: number } } | null;
  rate_limits?: { primary?: RateWindow; secondary?: RateWindow };
  output?: string | { text?: string }[];
}

export interface Rollout {
  /** The account's usage windows, fullest first. */
  windows: WindowUsage[];
  /** A command that the sandbox refuses at once, or a refused patch, leaves no event in the output. */
  denied: string[];
}

const WINDOWS: Record<number, string> = { 300: 'five_hour', 10080: 'seven_day' };
const REJECTION =
  /^(?:Script error:\s*)?(?:(patch rejected: .*)|exec_command failed.*?(`.*` rejected: .*?)(?:\\?"|$))/m;

export const usageOf = ({ used_percent = 0, resets_at, window_minutes = 0 }: RateWindow): WindowUsage => ({
  percent: used_percent,
  until: fromEpoch(resets_at),
  window: WINDOWS[window_minutes] ?? null,
});

/** A model that calls its tools from a script gets each command's result as JSON. */
function denialsIn({ output }: Payload): string[] {
  const texts = Array.isArray(output) ? output.map(({ text }) => text ?? '') : [String(output)];
  return texts.flatMap((text) => {
    const [, patch, command] = REJECTION.exec(text) ?? [];
    return patch ?? command ?? sandboxRefusals(String(parseEvent<{ output?: string }>(text)?.output ?? text));
  });
}

export const windowsOf = ({ rate_limits }: Payload): WindowUsage[] =>
  [rate_limits?.primary, rate_limits?.secondary].flatMap((each) => (each ? usageOf(each) : []));

export async function findRollout(thread: string, env: Env): Promise<string | undefined> {
  const sessions = join(codexHome(env), 'sessions');
  const files = await readdir(sessions, { recursive: true }).catch(() => []);
  const file = files.find((name) => name.endsWith(`${thread}.jsonl`));
  return file && join(sessions, file);
}

export async function readRollout(thread: string, env: Env): Promise<Rollout> {
  const file = await findRollout(thread, env);
  const rollout: Rollout = { windows: [], denied: [] };
  for await (const { payload = {} } of file ? readEvents<{ payload?: Payload }>(file) : []) {
    const windows = windowsOf(payload);
    if (windows.length > 0) rollout.windows = windows.sort((a, b) => b.percent - a.percent);
    if (payload.type?.endsWith('_call_output')) rollout.denied.push(...denialsIn(payload));
  }
  return rollout;
}
