import { workflowIdOf } from '../../domain/records';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';

/** Takes a task's unanswered questions out of the inbox once the task has ended. */
export const withdrawQuestions: Reactor = ({ view, workflows, stopping }) => {
  const ended = (task: string | undefined): boolean => task !== undefined && view.entry('task', task)?.open === false;
  const withdrawOrphaned = (): void => {
    for (const { id } of view.list('question').filter(({ state, task }) => state === 'open' && ended(task))) {
      void retryUntilDone(`withdraw the question ${id}`, stopping, () =>
        workflows.signal(workflowIdOf('question', id), 'withdraw', { request: 'task-ended', by: 'layby' }),
      );
    }
  };
  withdrawOrphaned();
  view.on('task', ({ id }) => ended(id) && withdrawOrphaned());
};
