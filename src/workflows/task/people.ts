import { type Action, CHOICES } from '../../domain/task';
import { clip } from '../../domain/text';
import { iso } from '../../domain/time';
import { replaysFirstRelease } from '../kit/released';
import type { Answer, Job } from './job';
import { standStill } from './resources';
import { lostStack } from './stack';

export type Question = Pick<Action, 'type' | 'reason'> & Partial<Pick<Action, 'until' | 'log' | 'request_id'>>;

/** Opens an action and waits as long as it takes, holding nothing. The choice `close` is thrown as an interruption. */
export const ask = (job: Job, question: Question): Promise<Answer> =>
  askUnless(job, question, () => false) as Promise<Answer>;

/** `ask`, for an action that can be `settled` in another way too; it then gives no answer. */
export async function askUnless(job: Job, question: Question, settled: () => boolean): Promise<Answer | undefined> {
  const { type, reason, until = null, ...more } = question;
  await standStill(job).catch(job.noteFailure('cleanup_failed'));
  // The task is about to stand still, which is all that a park asks.
  if (job.interruption?.kind === 'park') job.interruption = undefined;
  job.throwIfInterrupted();
  job.answer = undefined;
  job.task.action = { type, reason: clip(reason, 4000), until, ...more, choices: CHOICES[type], opened_at: iso() };
  job.event('escalated', { action: type, reason: clip(reason, 200) });
  try {
    await job.until(() => job.answer !== undefined || settled());
  } finally {
    job.task.action = null;
  }
  return job.answer;
}

/** Counts a failed run. When the retries are used up, a person decides. */
export async function countFailure(job: Job, reason: string): Promise<void> {
  const { state } = job;
  await lostStack(job);
  if (++state.retries <= state.limits.retries)
    return job.event('retrying', { retry: state.retries, reason: clip(reason, 200) });
  await ask(job, { type: 'attempts_exhausted', reason: `${state.retries} runs in a row failed. The last: ${reason}` });
}

/** Asks a person before a task that has had many runs, or many yields, gets another. */
export async function stopAtCeiling(job: Job): Promise<void> {
  const { countedRuns, yieldsInRow, limits, stage } = job.state;
  const reason =
    (yieldsInRow > limits.yields && `Its agent has ended ${yieldsInRow} turns in a row with a wait (limits.yields).`) ||
    (countedRuns >= limits.runs && `It has had ${countedRuns} runs (limits.runs), and may be going in circles.`);
  if (reason && stage !== 'deliver' && !replaysFirstRelease()) await ask(job, { type: 'attempts_exhausted', reason });
}
