import { condition } from '@temporalio/workflow';
import type { Failure } from '../domain/errors';
import type { Question, QuestionRequests } from '../domain/question';
import { notAllowed } from '../domain/requests';
import { oneLine } from '../domain/text';
import { iso } from '../domain/time';
import { onCancelRequest } from './kit/cancellation';
import { Publisher } from './kit/publisher';
import { acceptRequests } from './kit/requests';
import { handlersFinished } from './kit/signals';

/** One question to a person. It stays open until the first answer, or until it is withdrawn. */
export async function questionWorkflow(record: Question | undefined): Promise<void> {
  if (!record) return;
  const publisher = new Publisher<Question>(
    () => record,
    ({ text, state, host }) => ({ summary: oneLine(text), status: state, host }),
  );
  const close = (how: Pick<Question, 'state' | 'answer'>): Failure | undefined => {
    if (record.state !== 'open') return notAllowed(`The question ${record.id} is already ${record.state}.`);
    Object.assign(record, how);
    publisher.publish();
    return undefined;
  };
  acceptRequests<QuestionRequests>([], {
    answer: ({ text, by }) => close({ state: 'answered', answer: { text, by, at: iso() } }),
    withdraw: () => close({ state: 'withdrawn' }),
  });
  onCancelRequest(() => close({ state: 'withdrawn' }));
  await condition(() => record.state !== 'open');
  publisher.publish();
  await handlersFinished();
}
