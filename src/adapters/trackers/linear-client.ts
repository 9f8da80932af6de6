import type { LinearClient, LinearClientOptions, LinearError, RatelimitedLinearError } from '@linear/sdk';
import type { Env } from '../../domain/process';
import { type Fault, RemoteFault } from '../../domain/remote/fault';
import { oneLine } from '../../domain/text';
import { MINUTE, SECOND } from '../../domain/time';
import { proxyDispatcher } from '../../system/proxy';

const KEY_FIX = 'Set LINEAR_API_KEY to a personal API key from the security settings of your Linear account.';

function linearFault(error: LinearError): Fault {
  const message = `Linear: ${oneLine(error.errors?.[0]?.message ?? error.message, 400)}`;
  const type: string | undefined = error.type;
  if (type === 'Ratelimited') {
    const { retryAfter, requestsRemaining, requestsResetAt } = error as RatelimitedLinearError;
    const resetAt = requestsRemaining === 0 ? requestsResetAt : undefined;
    return { kind: 'throttled', message, until: resetAt ?? Date.now() + (retryAfter ? retryAfter * SECOND : MINUTE) };
  }
  if (type === 'AuthenticationError') return { kind: 'refused', cause: 'login', message, fix: KEY_FIX };
  if (/not found|could not find/i.test(message)) {
    return { kind: 'refused', cause: 'missing', message, fix: "Check the id, and that it is in your key's workspace." };
  }
  const transient = !error.status || error.status >= 500 || type === 'InternalError' || type === 'LockTimeout';
  return transient ? { kind: 'outage', message } : { kind: 'refused', message, fix: 'Check what the key may do.' };
}

/** Runs `use` with the caller's key. The SDK is megabytes of code, so it loads only when Linear is used. */
export async function withLinear<T>(env: Env, use: (client: LinearClient) => Promise<T>): Promise<T> {
  const apiKey = env.LINEAR_API_KEY?.trim();
  // The error for a malformed header would quote the key.
  if (!apiKey || !/^[!-~]+$/.test(apiKey)) {
    const message = `LINEAR_API_KEY is ${apiKey ? 'malformed' : 'not set'}`;
    throw new RemoteFault({ kind: 'refused', cause: 'login', message, fix: KEY_FIX });
  }
  const sdk = await import('@linear/sdk');
  const dispatcher = await proxyDispatcher(env).catch(({ message }) => {
    throw new RemoteFault({ kind: 'refused', message, fix: 'Write it as http://HOST:PORT.' });
  });
  const options = { apiKey, apiUrl: env.LINEAR_API_URL || undefined, signal: AbortSignal.timeout(MINUTE), dispatcher };
  try {
    return await use(new sdk.LinearClient(options as LinearClientOptions));
  } catch (error) {
    throw error instanceof sdk.LinearError ? new RemoteFault(linearFault(error)) : error;
  } finally {
    await dispatcher.destroy();
  }
}

/** Fetches every page of a Linear list. */
export async function fetchAllNodes<Node>(list: {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean };
  fetchNext(): Promise<unknown>;
}): Promise<Node[]> {
  while (list.pageInfo.hasNextPage) await list.fetchNext();
  return list.nodes;
}
