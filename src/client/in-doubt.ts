// A call that fails with exit code 5 may have taken effect, or may still. This adds to the error how to check.
import { LaybyError } from '../domain/errors';
import { shellQuote } from '../domain/text';
import type { OperationName } from '../operations';

type Table = typeof import('../operations').operations;
type WriteOperation = { [Name in OperationName]: Table[Name] extends { reads: true } ? never : Name }[OperationName];
type FollowUpCommand = string | ((input: Record<string, unknown>) => string);

const quote = (value: unknown): string => shellQuote(String(value));
const showTask: FollowUpCommand = ({ id }) => (id === undefined ? 'task list' : `task show ${quote(id)}`);
const showLease: FollowUpCommand = ({ id }) => `stack status ${quote(id)}`;
const showRun: FollowUpCommand = ({ id }) => `run show ${quote(id)}`;
const searchFeed = (condition: string): string => `wait ${quote(condition)} --since 0 --timeout 0`;

/** For each write operation, the command that shows its effect; null if it has no lasting effect. */
const CHECKS: Record<WriteOperation, FollowUpCommand | null> = {
  'task add': 'task list',
  'task cancel': showTask,
  'task park': showTask,
  'task say': showTask,
  'task attach': showTask,
  'task enter': showTask,
  'task detach': showTask,
  'task edit': showTask,
  'task swap': showTask,
  'task resume': showTask,
  'task resolve': showTask,
  'task reopen': showTask,
  'task drop': showTask,
  land: 'review',
  'schedule add': 'schedule list',
  'schedule pause': 'schedule list',
  'schedule resume': 'schedule list',
  'schedule run': 'schedule list',
  'schedule remove': 'schedule list',
  'intake add': 'intake list',
  'intake remove': 'intake list',
  'task priority': showTask,
  'task budget': showTask,
  pause: 'status',
  unpause: 'status',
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
  'stack leave': showLease,
  'stack touch': showLease,
  'stack done': showLease,
  'stack cancel': showLease,
  'stack resume': showLease,
  'stack receive': null,
  'stack prepare': null,
  'stack reach': null,
  wait: 'wait list',
  'wait cancel': 'wait list',
  'wait leave': 'wait list',
  emit: ({ type }) => searchFeed(`event:type=${type}`),
  post: ({ channel }) => searchFeed(`chat:channel=${channel}`),
  ask: 'status',
  answer: 'inbox',
  run: 'run list',
  test: 'run list',
  'run relay': 'run list',
  'run report': showRun,
  'run cancel': showRun,
  'host drain': 'host list',
  'host forget': 'host list',
  prune: 'prune --dry-run',
  'notify test': 'logs',
  dashboard: null,
  ui: null,
};

/** Adds a warning and a check command to the error of a call that the daemon may have acted on. */
export function markInDoubt(error: unknown, operation: string, input: unknown, request: string): unknown {
  const followUp = CHECKS[operation as WriteOperation];
  if (!followUp || !(error instanceof LaybyError) || error.kind !== 'unreachable') return error;
  const check = `layby ${typeof followUp === 'string' ? followUp : followUp((input ?? {}) as Record<string, unknown>)}`;
  const message = `${error.message} The request may still apply; before you repeat it, look with \`${check}\`.`;
  const fields = { ...error.details.fields, may_still_apply: true, check, request };
  return new LaybyError(error.kind, message, { ...error.details, fields });
}
