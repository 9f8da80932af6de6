import { LaybyError } from '../../domain/errors';
import { waitCommand } from '../../domain/next-commands';
import { DAY } from '../../domain/time';
import {
  describeWait,
  formatCursor,
  reportMatches,
  type Wait,
  type WaitEnding,
  type WaitEvaluation,
} from '../../domain/wait/wait';
import { markersOf, pendingOf } from '../../engine/waits/evaluate';
import type { WaitReceipt } from '../../operations/waits';
import { readTail } from '../../system/files';
import type { Context } from '../context';
import { ownerOf } from '../owner';
import { incidentOf } from '../pools/wait-in-line';

const WARN_AT_TIMEOUT = 3;

function warningFor({ engine }: Context, { id, key }: Wait): string | undefined {
  const timedOutRecently = ({ ending }: Wait): boolean =>
    ending?.state === 'timed_out' && Date.parse(ending.at) > Date.now() - DAY;
  const earlier = engine.view
    .list('wait')
    .filter((other) => other.key === key && other.id !== id && timedOutRecently(other));
  if (earlier.length + 1 < WARN_AT_TIMEOUT) return undefined;
  return `This wait has timed out ${earlier.length + 1} times in 24 h. Each re-arm costs a model turn: give it a longer --timeout, or check that it can come true.`;
}

/** The receipt of a wait that matched; any other end is thrown. */
export function outcomeOf(context: Context, wait: Wait, judgement: WaitEvaluation): WaitReceipt {
  const { engine, caller } = context;
  const ending = judgement.ending as WaitEnding;
  const next_cursor = formatCursor(ending.cursor);
  const receipt: WaitReceipt = {
    wait_id: engine.view.entry('wait', wait.id)?.id,
    matched: reportMatches(wait, judgement.matched).map((match) =>
      match.log ? { ...match, log_tail: readTail(match.log) } : match,
    ),
    next_cursor,
    deadline: wait.deadline,
    resumed: (wait.request ?? wait.requests[0]) !== caller.request || undefined,
    short_timeout_reason: wait.short_timeout_reason,
    incident: incidentOf(context),
    ...markersOf(engine, wait),
  };
  if (ending.state === 'matched') return receipt;
  if ('failure' in ending)
    throw LaybyError.from({ ...ending.failure, fields: { ...receipt, ...ending.failure.fields } });

  const warning = warningFor(context, wait);
  const message = `The deadline passed while waiting for ${describeWait(wait)}.${warning ? ` ${warning}` : ''}`;
  throw new LaybyError('deadline', message, {
    code: 'WAIT_DEADLINE',
    recovery: waitCommand(wait, next_cursor, ownerOf(caller)),
    fields: { ...receipt, pending: pendingOf(engine, wait, judgement.matched), warning },
  });
}
