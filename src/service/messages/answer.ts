// `layby answer`. A task's open question is answered through `task resolve`, so that only one answer wins.

import { LaybyError } from '../../domain/errors';
import { idIn, workflowIdOf } from '../../domain/records';
import type { Task } from '../../domain/task/task';
import type { Question } from '../../domain/wait/question';
import { requireLive } from '../../engine/fleet/hosts';
import type { AnswerReceipt, AskReceipt } from '../../operations/messages';
import type { Context } from '../context';
import { taskHandlers } from '../tasks/handlers';

export const reportOf = ({ id, state, answer }: Question): AskReceipt => ({
  request_id: id,
  state,
  answer: answer?.text,
});

/** Resolves an id prefix. A task's id means its open question, or else the oldest open one that its agent asked. */
function findQuestion({ engine: { view } }: Context, prefix: string): { task?: Task; question?: Question } {
  const matchesPrefix = ({ id }: { id: string }): boolean => id.startsWith(idIn('task', prefix));
  if (view.list('question').some(matchesPrefix) || !view.list('task').some(matchesPrefix)) {
    const question = view.find('question', prefix, 'layby inbox').value;
    return { question, task: question.task ? view.get('task', question.task) : undefined };
  }
  const task = view.find('task', prefix).value;
  if (task.action?.type === 'question') return { task, question: view.get('question', task.action.request_id ?? '') };
  const open = view.list('question').filter((question) => question.task === task.id && question.state === 'open');
  return { task, question: open.sort((a, b) => (a.asked_at < b.asked_at ? -1 : 1))[0] };
}

async function answerDirectly(
  { engine, sender, signal }: Context,
  { id, host }: Question,
  text: string,
): Promise<void> {
  requireLive(engine, host);
  await engine.workflows.request('question', id, 'answer', { text, ...sender } as typeof sender, signal);
  await engine.loader.read(workflowIdOf('question', id));
}

export async function answer(
  { id: prefix, text }: { id: string; text: string },
  context: Context,
): Promise<AnswerReceipt> {
  const { engine, signal, caller } = context;
  const { task, question } = findQuestion(context, prefix);
  const answered: AnswerReceipt = { request_id: question?.id, state: 'answered', answer: text, task_id: task?.id };
  if (question && question.state !== 'open') {
    // A retried call may itself have answered it before the outage.
    if (caller.outages.length > 0 && question.answer?.text === text) return answered;
    throw new LaybyError('not_allowed', `The question ${question.id} is already ${question.state}.`, {
      code: 'FINISHED',
    });
  }

  if (task && (!question || task.action?.request_id === question.id))
    await taskHandlers['task resolve']({ id: task.id, choice: 'answer', note: text }, context);
  else if (question) await answerDirectly(context, question, text);
  if (question) {
    const recorded = (): true | undefined => engine.view.get('question', question.id)?.state !== 'open' || undefined;
    await engine.view.until([workflowIdOf('question', question.id)], recorded, { signal, deadline: Date.now() + 5000 });
  }
  return answered;
}
