import { z } from 'zod';
import { subject, topic } from '../config/fields';
import { MESSAGE_BYTES } from '../domain/wait/feed';
import type { Question } from '../domain/wait/question';
import { described, id, type Operation, owner } from './operation';

const TOO_LARGE = `it is over the limit of ${MESSAGE_BYTES} bytes; put it in a file and send the path`;
const fits = (text: string): boolean => Buffer.byteLength(text) <= MESSAGE_BYTES;
const text = z.string().regex(/\S/, 'must not be empty').refine(fits, TOO_LARGE);

const posted = z.object({
  id: z.string(),
  cursor: z.string().describe('A wait from this cursor sees the message'),
  next_cursor: z.string().describe('A wait from this cursor sees what comes after it'),
});
export type PostReceipt = z.output<typeof posted>;

export interface AskReceipt {
  request_id: string;
  state: Question['state'];
  answer?: string;
}

/** A reviewer's question has no id of its own. */
export type AnswerReceipt = Omit<AskReceipt, 'request_id'> & { request_id?: string; task_id?: string };

export const messageOperations = {
  emit: {
    description: 'Publish an event. It wakes every wait on event:type=TYPE.',
    agent: true,
    input: z.strictObject({
      type: topic.describe('Such as deploy.finished'),
      subject: subject.optional().describe('What it is about; a wait can ask for one subject'),
      data: z
        .unknown()
        .refine((data) => fits(JSON.stringify(data)), TOO_LARGE)
        .optional()
        .describe(`Any JSON, up to ${MESSAGE_BYTES} bytes`),
    }),
    output: posted,
  },
  post: {
    description: 'Post a chat message. It wakes every wait on chat:channel=CHANNEL.',
    agent: true,
    input: z.strictObject({ channel: topic, text }),
    output: posted,
  },
  ask: {
    description:
      "Put a question in the person's inbox. Inside a task it answers with the code YIELD: end your turn, and you are resumed with the answer. Elsewhere, wait for guidance:request=REQUEST_ID.",
    agent: true,
    input: z.strictObject({ question: text, owner }),
    output: described<AskReceipt>("The question's id and state"),
  },
  answer: {
    description: 'Answer a question from the inbox.',
    input: z.strictObject({ id: id.describe("The question's id, or that of the task that asked it"), text }),
    output: described<AnswerReceipt>('The question afterwards'),
  },
} satisfies Record<string, Operation>;
