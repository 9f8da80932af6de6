import { condition } from '@temporalio/workflow';
import type { Failure } from '../domain/errors';
import { notAllowed } from '../domain/requests';
import { setFields } from '../domain/set-fields';
import { oneLine } from '../domain/text';
import { iso } from '../domain/time';
import type { Question, QuestionRequests } from '../domain/wait/question';
import { onCancelRequest } from './common/cancellation';
import { Publisher } from './common/publisher';
import { acceptRequests } from './common/requests';
import { handlersFinished } from './common/signals';

/** One question to a person. It stays open until the first answer, or until it is withdrawn. */
export async function questionWorkflow(record: Question | undefined): Promise<void> {
  if (!record) return;
  const publisher = new Publisher<Question>(
    () => record,
    ({ text, state, host }) => ({ summary: oneLine(text), status: state, host }),
  );
  const close = (outcome: Pick<Question, 'state' | 'answer'>): Failure | undefined => {
    if (record.state !== 'open') return notAllowed(`The question ${record.id} is already ${record.state}.`);
    setFields(record, outcome);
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
