// What a codex run has used so far. Its output says nothing of that until the end, but its rollout file does.

import type { Env } from '../../../domain/process';
import { iso, SECOND } from '../../../domain/time';
import { LineFollower } from '../../../system/line-follower';
import { lifetimeOf, stdoutOf } from '../../../system/processes/detached';
import { LONGEST_LINE, parseEvent } from '../output/events';
import type { Gauge, RunUse } from '../runtime';
import { findRollout, type Payload, windowsOf } from './codex-rollout';

/** The search lists every thread that the login ever had. */
const SEARCH_EVERY_MS = SECOND / 2;

export function codexGauge(dir: string, env: Env): Gauge {
  const output = new LineFollower(stdoutOf(dir), LONGEST_LINE);
  const use: RunUse = { readings: [], cumulative: ['input_tokens', 'output_tokens'] };
  // A call is in the rollout before its command starts, and in the output only some time after.
  const openCalls = new Set<string | undefined>();
  const { began } = lifetimeOf(dir);
  let thread: string | undefined;
  let rollout: LineFollower | undefined;
  let searchedAt = 0;

  function take({ timestamp = iso(), payload = {} }: { timestamp?: string; payload?: Payload }): void {
    const { type = '', call_id, info } = payload;
    if (type === 'task_started') openCalls.clear();
    else if (/^(?:function|custom_tool|local_shell)_call$/.test(type)) openCalls.add(call_id);
    else if (type.endsWith('_call_output')) openCalls.delete(call_id);
    const windows = windowsOf(payload);
    // The thread's earlier runs are in the file too, and `account clear` may have overruled what they read.
    if (windows.length > 0 && Date.parse(timestamp) >= began)
      use.readings = windows.map((window) => ({ ...window, read_at: timestamp }));
    if (!info?.total_token_usage) return;
    const { input_tokens = 0, output_tokens = 0 } = info.total_token_usage;
    use.tokens = { input_tokens, output_tokens, cost_usd: 0 };
  }

  return async (isLast) => {
    for (const line of thread ? [] : output.toEnd()) thread ??= parseEvent<{ thread_id?: string }>(line)?.thread_id;
    if (thread && !rollout && (isLast || Math.abs(Date.now() - searchedAt) >= SEARCH_EVERY_MS)) {
      searchedAt = Date.now();
      const file = await findRollout(thread, env);
      rollout ??= file === undefined ? undefined : new LineFollower(file, LONGEST_LINE);
    }
    for (const line of rollout?.toEnd() ?? []) take(parseEvent(line) ?? {});
    return { ...use, hasOpenCall: openCalls.size > 0 };
  };
}
