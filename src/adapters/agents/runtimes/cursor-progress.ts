import { parseEvent } from '../output/events';
import type { Progress } from '../runtime';

export function cursorProgress(line: string): Progress {
  const { type, subtype, call_id = '' } = parseEvent<{ type?: string; subtype?: string; call_id?: string }>(line) ?? {};
  if (type === 'result') return { turn: 'ended' };
  if (type !== 'tool_call') return {};
  return subtype === 'started' ? { started: [call_id] } : { completed: [call_id] };
}
