import type { Stop } from '../../../domain/agent/agent';
import { oneLine } from '../../../domain/text';
import { readTail } from '../../../system/files';
import { stopOf } from '../output/stops';
import type { SavedRun } from '../runtime';

export const sandboxUnavailable = (cause: string): Stop =>
  stopOf(
    'sandbox_unavailable',
    `The agent's sandbox cannot start (${oneLine(cause, 300)}). Either install what it needs (on Linux: bubblewrap, socat ` +
      'and user namespaces), or set `sandbox: false` on the profile in config.yaml to run the agent unconfined.',
  );

/** The stop of a CLI that gave up at its start, if `words` about its sandbox are on its standard error. */
export function sandboxRefused({ stderr }: SavedRun, words: RegExp): Stop | undefined {
  const cause = words.exec(stderr ? readTail(stderr) : '')?.[0];
  return cause ? sandboxUnavailable(cause) : undefined;
}
