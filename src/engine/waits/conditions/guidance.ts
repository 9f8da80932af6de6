import { z } from 'zod';
import { LaybyError } from '../../../domain/errors';
import { workflowIdOf } from '../../../domain/records';
import { defineCondition } from './condition';
import { anId } from './keys';

export const guidance = defineCondition({
  usage: 'guidance:request=ID',
  meaning: 'the question is answered',
  keys: z.strictObject({ request: anId }),
  resolve: ({ request }, { engine }) => ({ id: engine.view.find('question', request, 'layby inbox').id }),
  topics: ({ id }) => [workflowIdOf('question', id)],
  evaluate({ id }, { engine }) {
    const { state, text, answer } = engine.view.find('question', id, 'layby inbox').value;
    if (state === 'withdrawn')
      throw new LaybyError('not_allowed', `The question ${id} was withdrawn.`, { code: 'QUESTION_WITHDRAWN' });
    return answer && { facts: { request_id: id, question: text.slice(0, 200), answer: answer.text, by: answer.by } };
  },
});
