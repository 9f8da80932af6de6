// Objections that a person may overrule.

import { type Acceptance, CHOICES_WITH_ACCEPT } from '../../domain/task/task';
import { iso } from '../../domain/time';
import { type ActionRequest, askPerson } from './ask-person';
import type { ActionAnswer, TaskContext } from './context';

/** Asks whether to try again or to go on as it is. An acceptance is recorded, and only a person can then merge. */
export async function askToAccept(
  context: TaskContext,
  what: Acceptance['what'],
  question: Pick<ActionRequest, 'reason' | 'log'>,
): Promise<ActionAnswer> {
  const { task } = context;
  const answer = await askPerson(context, { type: 'attempts_exhausted', choices: CHOICES_WITH_ACCEPT, ...question });
  if (answer.choice !== 'accept') return answer;
  const others = task.accepted?.filter((earlier) => earlier.what !== what) ?? [];
  task.accepted = [...others, { what, by: answer.by, at: iso() }];
  task.auto_merge = false;
  context.event({ type: 'accepted', what, by: answer.by });
  return answer;
}
