import { messageOf } from '../domain/errors';
import { plain } from '../domain/text';

/** A line in the daemon's log, which is its standard error. */
export function log(message: string, error?: unknown): void {
  const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
  const detail = error === undefined ? '' : `: ${messageOf(error)}${cause}`;
  console.error(`${new Date().toISOString()} ${plain(message + detail)}`);
}
