// When an operator's request is not allowed, and what to do instead.

import type { Failure } from '../errors';
import { notAllowed } from '../requests';
import { refuseAttached } from './attachment';
import { describeWaiting } from './describe';
import { type Choice, isFinished, type Task } from './task';

const isAgentRunning = ({ running }: Task): boolean => running?.profile !== undefined;

export const refuseFinished = (task: Task): Failure | undefined =>
  isFinished(task)
    ? notAllowed(`The task ${task.id} is ${task.status}.`, `layby task reopen ${task.id} --note "…"`)
    : undefined;

const resolveHint = ({ id, action }: Task): string => `layby task resolve ${id} ${action?.choices[0]}`;

export function refusePark(task: Task, now: boolean): Failure | undefined {
  if (task.action) return notAllowed(`The task ${task.id} already waits for a person.`, resolveHint(task));
  if (task.waiting || now) return undefined;
  const state = task.running ? `its ${task.running.kind} is running` : 'it waits for nothing';
  return notAllowed(`The task ${task.id} cannot be parked: ${state}.`, `layby task park ${task.id} --now`);
}

export function refuseEdit({ id, action }: Task): Failure | undefined {
  if (action?.type === 'policy_escalation' || action?.type === 'attempts_exhausted') return undefined;
  return notAllowed(
    `The task ${id} can be edited only while it is parked or out of attempts.`,
    action ? undefined : `layby task park ${id} --now`,
  );
}

export const refuseSwap = (task: Task): Failure | undefined =>
  isAgentRunning(task)
    ? notAllowed(`The ${task.running?.kind} of ${task.id} is running.`, `layby task park ${task.id} --now`)
    : undefined;

export function refuseResume(task: Task): Failure | undefined {
  const { id, action, waiting, status } = task;
  if (task.attached || action?.type === 'policy_escalation') return refuseAttached(task);
  if (action)
    return notAllowed(
      `The task ${id} is not parked; it asks for one of: ${action.choices.join(', ')}.`,
      resolveHint(task),
    );
  if (waiting && ['usage_cap', 'throttled', 'outage', 'condition', 'schedule', 'spare'].includes(waiting.reason))
    return undefined;
  const state = waiting ? `waits for ${describeWaiting(waiting.reason)}, which cannot be skipped` : `is ${status}`;
  return notAllowed(`There is nothing to resume: the task ${id} ${state}.`, `layby task show ${id}`);
}

export function refuseResolve(
  task: Task,
  choice: Choice,
  note: string | undefined,
  openedAt: string | undefined,
): Failure | undefined {
  const { id, action } = task;
  if (task.attached) return refuseAttached(task);
  if (!action || (openedAt !== undefined && openedAt !== action.opened_at)) {
    return notAllowed(
      `The task ${id} has no such open action; someone may have answered it first.`,
      `layby task show ${id}`,
    );
  }
  if (!action.choices.includes(choice)) {
    return {
      kind: 'invalid',
      message: `"${choice}" is not a choice here; use ${action.choices.join(', ')}.`,
      recovery: resolveHint(task),
    };
  }
  if (note?.trim() || !['answer', 'revise', 'repair'].includes(choice)) return undefined;
  return {
    kind: 'invalid',
    message: `"${choice}" needs a note for the agent.`,
    recovery: `layby task resolve ${id} ${choice} --note "…"`,
  };
}
