// A call that ends with exit 5 may have been stored, or may yet be. This says when, and how to find out.
import { LaybyError } from '../domain/errors';
import { shellQuote } from '../domain/text';
import type { OperationName } from '../operations';

type Table = typeof import('../operations').operations;
type WriteOperation = { [Name in OperationName]: Table[Name] extends { reads: true } ? never : Name }[OperationName];
type FollowUpCommand = string | ((input: Record<string, unknown>) => string);

const word = (value: unknown): string => shellQuote(String(value));
const ofTask: FollowUpCommand = ({ id }) => `task show ${word(id)}`;
const ofLease: FollowUpCommand = ({ id }) => `stack status ${word(id)}`;
const ofRun: FollowUpCommand = ({ id }) => `run show ${word(id)}`;
const inFeed = (condition: string): string => `wait ${word(condition)} --since 0 --timeout 0`;

/** For each operation that is no read, the command that shows its effect; null if it leaves none. */
const CHECKS: Record<WriteOperation, FollowUpCommand | null> = {
  'task add': 'task list',
  'task cancel': ofTask,
  'task park': ofTask,
  'task edit': ofTask,
  'task swap': ofTask,
  'task resume': ofTask,
  'task resolve': ofTask,
  'task reopen': ofTask,
  'account clear': 'account list',
  'lock enter': 'lock list',
  'lock leave': 'lock list',
  'lock acquire': 'lock list',
  'lock release': 'lock list',
  'lock cancel': 'lock list',
  'lock clear': 'lock list',
  'stack up': 'stack list',
  'stack enter': 'stack list',
  'stack withdraw': 'stack list',
  'stack leave': ofLease,
  'stack touch': ofLease,
  'stack done': ofLease,
  'stack cancel': ofLease,
  'stack resume': ofLease,
  'stack receive': null,
  'stack prepare': null,
  'stack reach': null,
  wait: 'wait list',
  'wait cancel': 'wait list',
  'wait leave': 'wait list',
  emit: ({ type }) => inFeed(`event:type=${type}`),
  post: ({ channel }) => inFeed(`chat:channel=${channel}`),
  ask: 'status',
  answer: 'inbox',
  run: 'run list',
  test: 'run list',
  'run relay': 'run list',
  'run report': ofRun,
  'run cancel': ofRun,
  'host drain': 'host list',
  'host forget': 'host list',
  prune: 'prune --dry-run',
  'notify test': 'logs',
  dashboard: null,
  ui: null,
};

/** `error`, for a call that a daemon may have acted on. */
export function markInDoubt(error: unknown, operation: string, input: unknown, request: string): unknown {
  const how = CHECKS[operation as WriteOperation];
  if (!how || !(error instanceof LaybyError) || error.kind !== 'unreachable') return error;
  const check = `layby ${typeof how === 'string' ? how : how((input ?? {}) as Record<string, unknown>)}`;
  const message = `${error.message} The request may still apply; before you repeat it, look with \`${check}\`.`;
  const fields = { ...error.details.fields, may_still_apply: true, check, request };
  return new LaybyError(error.kind, message, { ...error.details, fields });
}
