// What a claude run has used so far. It tells its tokens and windows with each reply, and its cost only at the end.
import { statSync } from 'node:fs';
import { withReadings } from '../../../domain/quota/meter';
import { iso } from '../../../domain/time';
import { LineFollower } from '../../../system/line-follower';
import { stdoutOf } from '../../../system/processes/detached';
import { LONGEST_LINE, parseEvent } from '../output/events';
import type { Gauge, RunUse } from '../runtime';
import { type ClaudeEvent, tokensOf, windowsOf } from './claude-output';

export function claudeGauge(dir: string): Gauge {
  const output = new LineFollower(stdoutOf(dir), LONGEST_LINE);
  const use: RunUse = { readings: [] };
  // Each block of a reply is an event of its own, which repeats the reply's usage.
  const replies = new Map<string, ReturnType<typeof tokensOf>>();

  function count(id: string, usage: ClaudeEvent['usage']): void {
    const [before, now] = [replies.get(id), tokensOf({ usage })];
    const total = { input_tokens: 0, output_tokens: 0, cost_usd: 0, ...use.tokens };
    for (const key of ['input_tokens', 'output_tokens'] as const) total[key] += now[key] - (before?.[key] ?? 0);
    replies.set(id, now);
    use.tokens = total;
  }

  return async () => {
    for (const line of output.toEnd()) {
      const { type, message, rate_limit_info } = parseEvent<ClaudeEvent>(line) ?? {};
      if (type === 'assistant' && message?.id) count(message.id, message.usage);
      if (type !== 'rate_limit_event' || !rate_limit_info) continue;
      // Events have no time, and may be read long after, by the next daemon.
      const read_at = iso(statSync(stdoutOf(dir)).mtimeMs);
      const readings = windowsOf(rate_limit_info).flatMap((each) => (each.window ? { ...each, read_at } : []));
      for (const reading of readings) use.readings = withReadings(use.readings, [reading]);
    }
    return use;
  };
}
