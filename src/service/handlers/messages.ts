import { LaybyError } from '../../domain/errors';
import type { Posting } from '../../domain/feed';
import type { Question } from '../../domain/question';
import { workflowIdOf } from '../../domain/records';
import { oneLine } from '../../domain/text';
import { iso } from '../../domain/time';
import { formatCursor } from '../../domain/wait';
import { requireLive } from '../../engine/hosts';
import { startOnce } from '../../engine/start-once';
import type { Asked, messageOperations, Posted } from '../../operations/messages';
import type { Context, Handlers } from '../context';
import { idFor } from '../ids';
import { ownerOf } from '../owner';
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

/** A question's id, or that of a task whose agent has asked one. */
function findQuestion({ engine: { view } }: Context, prefix: string): Question {
  const wanted = prefix.trim().toLowerCase();
  const ofTask = view.list('question').filter(({ task, state }) => state === 'open' && task?.startsWith(wanted));
  const own = view.list('question').some(({ id }) => id.startsWith(wanted));
  return !own && ofTask.length === 1 ? (ofTask[0] as Question) : view.find('question', prefix, 'layby inbox').value;
}

const reportOf = ({ id, state, answer }: Question): Asked => ({ request_id: id, state, answer: answer?.text });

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

  async answer({ id: prefix, text }, context) {
    const { engine, signed, signal, caller } = context;
    const { id, state, task, host } = findQuestion(context, prefix);
    // A repeated call may be the very one that answered it, which only its verdict can tell.
    if (state !== 'open' && caller.outages.length === 0)
      throw new LaybyError('not_allowed', `The question ${id} is already ${state}.`, { code: 'FINISHED' });
    requireLive(engine, host);
    await engine.workflows.request('question', id, 'answer', { text, ...signed } as typeof signed, signal);
    await engine.loader.read(workflowIdOf('question', id));
    if (task) {
      const moved = (): true | undefined => engine.view.get('task', task)?.action?.request_id !== id || undefined;
      await engine.view.until([workflowIdOf('task', task)], moved, { signal, deadline: Date.now() + 5000 });
    }
    return { ...reportOf(engine.view.find('question', id).value), task_id: task };
  },
};
