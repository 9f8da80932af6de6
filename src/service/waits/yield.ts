// Passing an agent's call to its task, so that the agent can end its turn.

import { LaybyError } from '../../domain/errors';
import { workflowIdOf } from '../../domain/records';
import { ANSWER_READ } from '../../domain/task/notes';
import type { Question } from '../../domain/wait/question';
import { describeWait, type Wait } from '../../domain/wait/wait';
import { END_YOUR_TURN, UNYIELDED, YIELDED, type Yield } from '../../domain/wait/yield';
import { markersOf, pendingOf } from '../../engine/waits/evaluate';
import type { Context } from '../context';

/** Whether the caller is a task's agent. Its `setup` and `check` have no turn to end. */
export const mayYield = ({ inside }: Context): boolean => inside?.agent === true;

const signalTask = ({ engine, inside }: Context, signal: string, payload: unknown): Promise<void> =>
  engine.workflows.signalIfOpen(workflowIdOf('task', inside?.task as string), signal, payload);

/** Signals the task to wait, then ends the call with exit code 12. */
export async function yieldOn(context: Context, what: Yield, message: string, fields: object): Promise<never> {
  await signalTask(context, YIELDED, what);
  throw new LaybyError('yielded', `${message} ${END_YOUR_TURN}`, {
    code: 'YIELD',
    recovery: 'end your turn',
    fields: { task_id: context.inside?.task, ...fields },
  });
}

export function yieldOnWait(context: Context, wait: Wait, fields?: object): Promise<never> {
  const { engine } = context;
  const { id, deadline, matched, heartbeat, conditions, task } = wait;
  const hasActiveRun = engine.view.list('run').some((run) => run.task === task && run.state === 'running');
  const keepsStack = hasActiveRun || heartbeat || conditions[0]?.kind === 'place';
  const detail = describeWait(wait);
  return yieldOn(
    context,
    { on: 'wait', id, detail, until: deadline, keepsStack },
    `The task now waits for ${detail}.`,
    {
      wait_id: id,
      deadline,
      pending: pendingOf(engine, wait, matched),
      ...markersOf(engine, wait),
      ...fields,
    },
  );
}

/** Withdraws a yield: the agent got the result within its turn, or no longer wants it. */
export const unyield = (context: Context, id: string): Promise<void> => signalTask(context, UNYIELDED, id);

/** The agent got its answer within its turn. Later prompts and the reviewer need it too. */
export async function keepAnswer(context: Context, question: Question): Promise<void> {
  await signalTask(context, ANSWER_READ, question);
  await unyield(context, question.id);
}
