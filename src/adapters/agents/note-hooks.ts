// The hooks through which claude and codex hear a note in the middle of a turn. Both add them to the user's own.

import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { TEXT_LIMITS } from '../../domain/task/task';
import { shellQuote } from '../../domain/text';
import { openMailbox, postedDir } from '../../home/mailbox';
import { writeAtomic } from '../../system/files';
import { PACKAGE_ROOT } from '../../system/paths';

// Of a hook's output past 10,000 characters, claude shows the model only the start.
const CLAUDE_HOOK_CHARACTERS = 9000;
const TIMEOUT_SECONDS = 60;

/** Opens the run's mailbox, and gives a command for each piece that a note may have. */
function hookCommands(dir: string, size: number): string[] {
  openMailbox(dir, size);
  const script = join(dir, 'note-hook.sh');
  const hook = [process.execPath, join(PACKAGE_ROOT, 'dist/note-hook.js'), dir].map(shellQuote).join(' ');
  // It runs after every tool call, so Node starts only if there is something to take.
  writeAtomic(
    script,
    `for file in ${shellQuote(postedDir(dir))}/*."$1"; do [ -e "$file" ] && exec ${hook} "$1"; done\ncat >/dev/null\n`,
  );
  return Array.from(
    { length: Math.ceil(TEXT_LIMITS.note / size) },
    (_, piece) => `/bin/sh ${shellQuote(script)} ${piece}`,
  );
}

/** claude's `hooks` setting. A command that fails has an event of its own. */
export function claudeNoteHooks(dir: string): object {
  const commands = hookCommands(dir, CLAUDE_HOOK_CHARACTERS);
  const groups = [{ hooks: commands.map((command) => ({ type: 'command', command, timeout: TIMEOUT_SECONDS })) }];
  return { PostToolUse: groups, PostToolUseFailure: groups };
}

/**
 * Settings for codex, by key. It runs only a hook whose hash it has been told to trust: that of its definition, as
 * JSON with sorted keys. A codex that hashed otherwise would skip the hook, and the note would start the next turn.
 */
export function codexNoteHooks(dir: string): Record<string, unknown> {
  const [command] = hookCommands(dir, TEXT_LIMITS.note);
  const hooks = [{ additionalContextLimit: 0, async: false, command, timeout: TIMEOUT_SECONDS, type: 'command' }];
  const hash = createHash('sha256')
    .update(JSON.stringify({ event_name: 'post_tool_use', hooks }))
    .digest('hex');
  return {
    'hooks.PostToolUse': [{ hooks }],
    'hooks.state': { '/<session-flags>/config.toml:post_tool_use:0:0': { trusted_hash: `sha256:${hash}` } },
  };
}
