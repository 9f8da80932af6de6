// Why layby removes a place from a line. A pool stores only the text, so the waiter's error is derived from it.
import type { Failure } from '../errors';
import { clip } from '../text';

const SHRUNK = 'its pool was shrunk';
const DEADLOCK = 'it would wait for ever';
// A pool remembers 500 of these, inside one payload.
const MAX_REASON_LENGTH = 600;

export const shrunkBelow = (units: number, capacity: number): string =>
  `${SHRUNK} to ${capacity}, and it asks for ${units} units`;

export const deadlockAmong = (members: string[]): string =>
  clip(`${DEADLOCK}, in a deadlock: ${members.join('; ')}`, MAX_REASON_LENGTH);

/** The error for a waiter whose place was removed for one of the reasons above. */
export function refusalFor(why: string): Omit<Failure, 'message'> | undefined {
  if (why.startsWith(SHRUNK))
    return { kind: 'invalid', code: 'OVER_CAPACITY', recovery: 'ask for fewer, or raise its capacity in config.yaml' };
  if (why.startsWith(DEADLOCK))
    return { kind: 'not_allowed', code: 'DEADLOCK', recovery: 'give back what you hold, or go on without waiting' };
  return undefined;
}

export const placeGone = (name: string, why: string): Failure => ({
  kind: 'not_allowed',
  code: 'PLACE_GONE',
  message: `The place for "${name}" is gone: ${why}.`,
  ...refusalFor(why),
});

export const lostItsPlace = ({ code = '' }: Pick<Failure, 'code'>): boolean =>
  ['PLACE_GONE', 'OVER_CAPACITY', 'DEADLOCK'].includes(code);
