// What claude and codex run after a tool call while a note waits; see adapters/agents/note-hooks.ts.

import { json } from 'node:stream/consumers';
import { takeMessages } from './home/mailbox';

const [runDir = '', piece] = process.argv.slice(2);

void json(process.stdin).then((input) => {
  const { hook_event_name: hookEventName, agent_id } = input as { hook_event_name: string; agent_id?: string };
  // A subagent's conversation ends with its errand, so the note is left for the main one.
  const additionalContext = agent_id ? '' : takeMessages(runDir, Number(piece)).join('\n\n');
  if (additionalContext) console.log(JSON.stringify({ hookSpecificOutput: { hookEventName, additionalContext } }));
});
