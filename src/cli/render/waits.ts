import type { Cause } from '../../domain/task/causes';
import { describeAction, describeStatus } from '../../domain/task/describe';
import type { ActionType, TaskStatus } from '../../domain/task/task';
import { oneLine } from '../../domain/text';
import { localTime } from '../../domain/time';
import type { WaitRow } from '../../domain/wait/wait';
import type { WaitReceipt } from '../../operations/waits';
import { indent, paint, table } from '../terminal';

function renderFact(kind: string, name: string, value: unknown, cause: unknown): string {
  if (typeof value !== 'string') return JSON.stringify(value);
  if (kind === 'task' && name === 'status') return describeStatus(value as TaskStatus);
  if (kind === 'task' && name === 'action')
    return describeAction({ type: value as ActionType, cause: cause as Cause | undefined });
  return /^due$|_at$/.test(name) ? localTime(value) : value;
}

function renderMatch({ condition, kind, at, log_tail, cause, ...facts }: WaitReceipt['matched'][number]): string {
  const rows = Object.entries(facts)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => [paint('dim', name), renderFact(kind, name, value, cause)]);
  const details = [table(rows), log_tail].filter(Boolean).join('\n\n');
  return `${paint('green', condition)} matched at ${localTime(at)}.\n${indent(details)}`;
}

export function renderMatches({ matched, next_cursor }: WaitReceipt): string {
  const messages = matched.some(({ kind }) => kind === 'event' || kind === 'chat');
  const goOn = messages ? [`To miss nothing after it, wait with --since ${next_cursor}`] : [];
  return [...matched.map(renderMatch), ...goOn].join('\n');
}

function stateOf({ state, attended, task }: WaitRow): string {
  if (state !== 'waiting') return `${state.replace('_', ' ')}, not fetched`;
  if (!attended) return 'waiting, no waiter';
  return task ? `waiting, task ${task}` : 'waiting';
}

export const renderWaits = (waits: WaitRow[]): string =>
  table(
    waits.map((wait) => [
      wait.id,
      stateOf(wait),
      localTime(wait.deadline),
      oneLine(wait.owner, 50),
      oneLine(wait.conditions.join(wait.mode === 'all' ? ' and ' : ' or '), 120),
    ]),
    ['ID', 'STATE', 'UNTIL', 'OWNER', 'FOR'],
  );
