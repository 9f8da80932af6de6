import { readsNotes, unreadNotes } from '../../domain/task/notes';
import { type Action, CHOICES } from '../../domain/task/task';
import { clip } from '../../domain/text';
import { iso } from '../../domain/time';
import { replaysFirstRelease } from '../common/first-release';
import { type ActionAnswer, Interruption, type TaskContext } from './context';
import { releaseEverything } from './resources';
import { lostStack } from './stack';

export type ActionRequest = Pick<Action, 'type' | 'reason'> &
  Partial<Pick<Action, 'cause' | 'until' | 'log' | 'request_id' | 'account' | 'choices'>>;

/** Opens an action and waits as long as it takes, holding nothing. The choice `close` is thrown as an interruption. */
export const askPerson = (context: TaskContext, question: ActionRequest): Promise<ActionAnswer> =>
  askPersonUnless(context, question, () => false) as Promise<ActionAnswer>;

/** `askPerson` for an action that can also be `settled` in another way; it then returns undefined. */
export async function askPersonUnless(
  context: TaskContext,
  question: ActionRequest,
  settled: () => boolean,
): Promise<ActionAnswer | undefined> {
  const { type, reason, until = null, choices = CHOICES[type], ...more } = question;
  await releaseEverything(context).catch(context.recordFailure('cleanup_failed'));
  // A person has spoken since, and the developer may be able to settle it with that.
  if (!readsNotes(context.state.stage) && unreadNotes(context.task).length > 0)
    context.interruption ??= new Interruption('note', 'layby');
  // The task is about to pause anyway, which satisfies a pending park.
  if (context.interruption?.kind === 'park') context.interruption = undefined;
  context.throwIfInterrupted();
  context.answer = undefined;
  context.task.action = { type, reason: clip(reason, 4000), until, ...more, choices, opened_at: iso() };
  context.event({ type: 'escalated', action: type, cause: question.cause, reason: clip(reason, 200) });
  try {
    await context.until(() => !context.task.attached && (context.answer !== undefined || settled()));
  } finally {
    context.task.action = null;
    context.mayHaveEdits = true;
  }
  return context.answer;
}

/** Counts a failed run. When the retries are used up, a person decides. */
export async function countFailure(context: TaskContext, reason: string): Promise<void> {
  const { state } = context;
  await lostStack(context);
  if (++state.retries <= state.limits.retries)
    return context.event({ type: 'retrying', retry: state.retries, reason: clip(reason, 200) });
  await askPerson(context, {
    type: 'attempts_exhausted',
    reason: `${state.retries} runs in a row failed. The last: ${reason}`,
  });
}

/** Asks a person before a task that has had many runs, or many yields, gets another. */
export async function askIfOverRunLimit(context: TaskContext): Promise<void> {
  const { countedRuns, yieldsInRow, limits, stage } = context.state;
  const reason =
    (yieldsInRow > limits.yields && `Its agent has ended ${yieldsInRow} turns in a row with a wait (limits.yields).`) ||
    (countedRuns >= limits.runs && `It has had ${countedRuns} runs (limits.runs), and may be going in circles.`);
  if (reason && stage !== 'deliver' && stage !== 'land' && !replaysFirstRelease())
    await askPerson(context, { type: 'attempts_exhausted', reason });
}
