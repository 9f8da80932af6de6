import type { ProcessEnding } from '../process';
import { formatDuration } from '../time';

/** What went wrong with a repository's script, in a sentence; undefined if it passed. */
export function describeEnding(
  kind: string,
  { refusedWrite, ...ending }: ProcessEnding & { refusedWrite?: string },
  limitMs: number,
): string | undefined {
  if (ending.ended === 'exited' && ending.code === 0) return undefined;
  const how = {
    exited: `exited with ${'code' in ending && ending.code}`,
    timed_out: `ran past its limit of ${formatDuration(limitMs)}`,
    lost: 'was killed',
  };
  return `\`${kind}\` ${how[ending.ended]}.${refusedWrite ? ` ${refusedWrite}` : ''}`;
}
