import { type Command, InvalidArgumentError } from 'commander';
import { call } from '../../client/call';
import { messageOf } from '../../domain/errors';
import { setFields } from '../../domain/set-fields';
import { LONG_WAIT } from '../../domain/time';
import { action } from '../action';
import { next } from '../terminal';

/** Wrapped, because commander takes a null for no value. */
function json(text: string): { value: unknown } {
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    throw new InvalidArgumentError(`It is not JSON: ${messageOf(error)}`);
  }
}

export function register(program: Command): void {
  action<{ subject?: string; data?: { value: unknown } }>(
    program
      .command('emit <type>')
      .description('publish an event, for `layby wait event:type=TYPE`')
      .option('--subject <text>', 'what it is about')
      .option('--data <json>', 'up to 8192 bytes', json),
    async ([type], { subject, data }) => ({
      fields: await call('emit', { type, subject, data: data?.value }),
      text: () => `Emitted ${type}.`,
    }),
  );

  action<object, [string, string[]]>(
    program.command('post <channel> <text...>').description('post a message, for `layby wait chat:channel=CHANNEL`'),
    async ([channel, words]) => ({
      fields: await call('post', { channel, text: words.join(' ') }),
      text: () => `Posted to ${channel}.`,
    }),
  );

  action<{ wait?: boolean }, [string[]]>(
    program
      .command('ask <question...>')
      .description("put a question in the person's inbox")
      .option('--wait', `wait up to ${LONG_WAIT} for the answer, and print it`),
    async ([words], { wait }) => {
      const asked = await call('ask', { question: words.join(' ') });
      const condition = `guidance:request=${asked.request_id}`;
      if (wait && asked.state === 'open') {
        const { awaitConditions } = await import('./wait');
        const { matched } = await awaitConditions({ conditions: [condition], timeout: LONG_WAIT });
        setFields(asked, { state: 'answered', answer: matched[0]?.answer as string });
      }
      const text = (): string => asked.answer ?? `Asked, as ${asked.request_id}.\n${next(`layby wait ${condition}`)}`;
      return { fields: asked, text };
    },
  );

  action<object, [string, string[]]>(
    program.command('answer <id> <text...>').description('answer a question from the inbox'),
    async ([id, words]) => {
      const fields = await call('answer', { id, text: words.join(' ') });
      return { fields, text: () => `Answered ${fields.request_id ?? fields.task_id}.` };
    },
  );
}
