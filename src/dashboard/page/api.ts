import { LaybyError } from '../../domain/errors';
import type { Input, Output } from '../../operations';
import type { PageOperation, PageRequest } from '../wire';
import { bearer } from './token';

/** The error code of a call that did not reach the daemon. */
export const DAEMON_UNREACHABLE = 'DAEMON_UNREACHABLE';

/** The request ids of `task add` calls that got no reply. A retry reuses the id, so a task is not added twice. */
const unanswered = new Map<string, string>();

export async function call<N extends PageOperation>(
  operation: N,
  input: Input<N>,
  { cwd, signal }: { cwd?: string; signal?: AbortSignal } = {},
): Promise<Output<N>> {
  const key = JSON.stringify([operation, input, cwd]);
  const request = unanswered.get(key) ?? crypto.randomUUID().replaceAll('-', '');
  const reply = await fetch('/api/call', {
    method: 'POST',
    headers: { authorization: bearer(), 'content-type': 'application/json' },
    body: JSON.stringify({ operation, input, request, cwd } satisfies PageRequest),
    signal,
  })
    .then((response) => response.json())
    .catch(() => {
      if (operation === 'task add') unanswered.set(key, request);
      throw new LaybyError('unreachable', 'The daemon did not answer.', {
        code: DAEMON_UNREACHABLE,
        recovery: 'layby start',
      });
    });
  unanswered.delete(key);
  if (reply.failure) throw LaybyError.from(reply.failure);
  return reply.result;
}

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));
