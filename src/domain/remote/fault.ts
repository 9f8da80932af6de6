import { LaybyError } from '../errors';

/** Why a call to GitHub, Linear or a git remote failed. Only `refused` needs a person; the rest are transient. */
export type Fault =
  | { kind: 'outage' | 'throttled'; message: string; until?: number }
  | { kind: 'refused'; message: string; fix: string; cause?: 'login' | 'missing' };

export type RemoteResult<T> = { value: T } | { fault: Fault };

export class RemoteFault extends Error {
  constructor(readonly fault: Fault) {
    super(describeFault(fault));
    this.name = 'RemoteFault';
  }
}

export const describeFault = (fault: Fault): string =>
  fault.kind === 'refused' ? `${fault.message.replace(/\.$/, '')}. ${fault.fix}` : fault.message;

/** A tool's error may quote a URL that holds a token, or a signed URL for a log or an upload. */
export const withoutCredentials = (text: string): string =>
  text.replace(/\/\/[^/\s@]+@/g, '//').replace(/(https?:\/\/[^\s?]+)\?[^\s"]+/g, '$1');

/** Turns a fault into a value, so that a workflow can show it and choose how long to wait. */
export async function tryRemote<T>(call: () => Promise<T>): Promise<RemoteResult<T>> {
  try {
    return { value: await call() };
  } catch (error) {
    if (error instanceof RemoteFault) return { fault: error.fault };
    throw error;
  }
}

/** For a command that a person is waiting on: a fault becomes its error. */
export async function remoteOrError<T>(call: () => Promise<T>): Promise<T> {
  const result = await tryRemote(call);
  if ('value' in result) return result.value;
  const { fault } = result;
  if (fault.kind !== 'refused') {
    throw new LaybyError('not_allowed', `${fault.message.replace(/\.$/, '')}. Try again later.`, {
      code: 'REMOTE_UNAVAILABLE',
    });
  }
  const kinds = { login: 'unauthenticated', missing: 'not_found' } as const;
  throw new LaybyError(fault.cause ? kinds[fault.cause] : 'invalid', describeFault(fault));
}

/** The call's value, or nothing during an outage or a rate limit. */
export async function unlessOutage<T>(call: () => Promise<T>): Promise<T | undefined> {
  const result = await tryRemote(call);
  if ('value' in result) return result.value;
  if (result.fault.kind === 'refused') throw new RemoteFault(result.fault);
  return undefined;
}
