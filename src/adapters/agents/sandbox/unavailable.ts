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

/** The stop of a CLI that failed at startup, if its standard error matches the sandbox error `pattern`. */
export function sandboxStartupFailure({ stderr }: SavedRun, pattern: RegExp): Stop | undefined {
  const cause = pattern.exec(stderr ? readTail(stderr) : '')?.[0];
  return cause ? sandboxUnavailable(cause) : undefined;
}
