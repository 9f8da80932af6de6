import type { Posting } from '../../domain/feed';
import type { Question } from '../../domain/question';
import { oneLine } from '../../domain/text';
import { iso } from '../../domain/time';
import { formatCursor } from '../../domain/wait';
import { startOnce } from '../../engine/start-once';
import type { messageOperations, Posted } from '../../operations/messages';
import type { Context, Handlers } from '../context';
import { idFor } from '../ids';
import { ownerOf } from '../owner';
import { answer, reportOf } from '../waits/answer';
import { mayYield, unyield, yieldOn } from '../waits/yield';

type Content = { type: string; subject?: string; data?: unknown } | { channel: string; text: string };

async function append({ engine, caller, signed, inside }: Context, content: Content): Promise<Posted> {
  const [id, now] = [idFor(caller.request, 12), Date.now()];
  const posting: Posting = { id, at: iso(now), by: inside ? `task ${inside.task}` : signed.by, ...content };
  const seq = await engine.feed.append(posting);
  return { id, cursor: formatCursor({ seq: seq - 1, at: now }), next_cursor: formatCursor({ seq, at: now }) };
}

/** The question that this call has made before, or that its agent has already asked in this turn. */
function askedBefore({ engine: { view }, caller, inside }: Context, text: string): Question | undefined {
  const turn = inside?.agent ? view.get('task', inside.task)?.running?.since : undefined;
  const repeats = (known: Question): boolean =>
    turn !== undefined && known.task === inside?.task && known.text === text && known.asked_at >= turn;
  return view.get('question', idFor(caller.request)) ?? view.list('question').find(repeats);
}

export const messageHandlers: Handlers<typeof messageOperations> = {
  emit: (event, context) => append(context, event),
  post: (message, context) => append(context, message),

  async ask({ question: text, owner }, context) {
    const { engine, caller, inside } = context;
    const question: Question = askedBefore(context, text) ?? {
      id: idFor(caller.request),
      host: engine.host,
      owner: ownerOf(caller, owner),
      task: inside?.task,
      text,
      asked_at: iso(),
      state: 'open',
    };
    const { id, state } = question;
    await startOnce(engine, 'question', id, question, { record: question, summary: oneLine(text, 100) });
    if (!mayYield(context)) return reportOf(question);
    if (state === 'open') {
      const what = { on: 'question', id, detail: text, until: null } as const;
      return yieldOn(context, what, 'The question is in the inbox.', { request_id: id });
    }
    await unyield(context, id);
    return reportOf(question);
  },

  answer,
};
