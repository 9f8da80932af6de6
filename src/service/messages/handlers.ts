import { oneLine } from '../../domain/text';
import { iso } from '../../domain/time';
import type { Posting } from '../../domain/wait/feed';
import type { Question } from '../../domain/wait/question';
import { formatCursor } from '../../domain/wait/wait';
import { withUniqueId } from '../../engine/temporal/own-id';
import { startOnce } from '../../engine/temporal/start-once';
import type { messageOperations, PostReceipt } from '../../operations/messages';
import { shortHash } from '../../system/hash';
import type { Context, Handlers } from '../context';
import { ownerOf } from '../owner';
import { keepAnswer, mayYield, yieldOn } from '../waits/yield';
import { answer, reportOf } from './answer';

type Content = { type: string; subject?: string; data?: unknown } | { channel: string; text: string };

async function append({ engine, caller, sender, inside }: Context, content: Content): Promise<PostReceipt> {
  // Nobody types this id, so it is long enough never to collide.
  const [fullId, now] = [shortHash(caller.request, 32), Date.now()];
  // The feed may have stored this request under a shorter id.
  const isRepeat = (entry: Posting): boolean =>
    fullId.startsWith(entry.id) && JSON.stringify({ ...entry, ...content }) === JSON.stringify(entry);
  await engine.feed.catchUp();
  const id = engine.feed.page.entries.find(isRepeat)?.id ?? fullId;
  const posting: Posting = { id, at: iso(now), by: inside ? `task ${inside.task}` : sender.by, ...content };
  const seq = await engine.feed.append(posting);
  return { id, cursor: formatCursor({ seq: seq - 1, at: now }), next_cursor: formatCursor({ seq, at: now }) };
}

/** The same question, if the caller is an agent that has already asked it in this turn. */
function askedBefore({ engine: { view }, inside }: Context, text: string): Question | undefined {
  const turn = inside?.agent ? view.get('task', inside.task)?.running?.since : undefined;
  const repeats = (known: Question): boolean =>
    turn !== undefined && known.task === inside?.task && known.text === text && known.asked_at >= turn;
  return view.list('question').find(repeats);
}

function createQuestion(context: Context, text: string, owner: string | undefined): Promise<Question> {
  const { engine, caller, inside } = context;
  const { request } = caller;
  const resembles = (known: Question): boolean => known.text === text;
  return withUniqueId(engine.view, { kind: 'question', request, resembles }, async (id, existing) => {
    const question: Question = existing ??
      askedBefore(context, text) ?? {
        id,
        request,
        host: engine.host,
        owner: ownerOf(caller, owner),
        task: inside?.task,
        text,
        asked_at: iso(),
        state: 'open',
      };
    await startOnce(engine, 'question', question.id, question, { record: question, summary: oneLine(text, 100) });
    return question;
  });
}

export const messageHandlers: Handlers<typeof messageOperations> = {
  emit: (event, context) => append(context, event),
  post: (message, context) => append(context, message),

  async ask({ question: text, owner }, context) {
    const question = await createQuestion(context, text, owner);
    const { id, state } = question;
    if (!mayYield(context)) return reportOf(question);
    if (state === 'open') {
      const what = { on: 'question', id, detail: text, until: null } as const;
      return yieldOn(context, what, 'The question is in the inbox.', { request_id: id });
    }
    await keepAnswer(context, question);
    return reportOf(question);
  },

  answer,
};
