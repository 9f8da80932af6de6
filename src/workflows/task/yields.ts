// The task waits on its agent's behalf, between two turns of the conversation.

import { addAnswer, unreadNotes } from '../../domain/task/notes';
import type { PromptSection } from '../../domain/task/state';
import { clip } from '../../domain/text';
import type { Question } from '../../domain/wait/question';
import type { Wait } from '../../domain/wait/wait';
import { answerSection, UNYIELDED, waitResultSection, YIELDED, type Yield } from '../../domain/wait/yield';
import { shortActivity } from '../common/activities';
import { onSignal } from '../common/signals';
import { askPersonUnless } from './ask-person';
import type { TaskContext } from './context';
import { releaseEverything, releaseSlot } from './resources';

export function acceptYields({ state }: TaskContext): void {
  const removeYield = (id: string): void => {
    state.yields = state.yields.filter((known) => known.id !== id);
  };
  onSignal(UNYIELDED, removeYield);
  onSignal<Yield>(YIELDED, (added) => {
    removeYield(added.id);
    state.yields.push(added);
  });
}

async function waitForAnswer(context: TaskContext, { id, detail }: Yield): Promise<PromptSection | undefined> {
  const watching = context.publisher.watch('question', id, { where: { state: ['answered', 'withdrawn'] } });
  try {
    const answer = await askPersonUnless(context, { type: 'question', reason: detail, request_id: id }, () =>
      Boolean(watching.match),
    );
    const question = watching.match?.value as Question;
    if (!answer) addAnswer(context.state, question);
    context.publish();
    if (!answer) return answerSection(question);
    // It came through `task resolve`, whose note is in every later prompt.
    await shortActivity('record the answer').answerQuestion(id, answer.note ?? '', answer.by);
    return undefined;
  } finally {
    watching.stop();
  }
}

async function waitForResult(context: TaskContext, { id, detail, until }: Yield): Promise<PromptSection> {
  const { state } = context;
  const watching = context.publisher.watch('wait', id, { where: { over: [true] } });
  try {
    await (state.yields.some(({ keepsStack }) => keepsStack) ? releaseSlot(context) : releaseEverything(context));
    await context.wait(
      { reason: 'condition', until, detail },
      () =>
        watching.match !== undefined ||
        state.pendingResume !== undefined ||
        unreadNotes(state.task).some(({ now }) => now),
    );
  } finally {
    watching.stop();
  }
  const wait: Wait | undefined = watching.match?.value;
  await shortActivity('close the wait').closeWait(id, wait !== undefined);
  return waitResultSection(detail, wait);
}

/** Waits, holding no agent slot, for all that the agent's last turn yielded on. Its next prompt has the results. */
export async function waitForYields(context: TaskContext): Promise<void> {
  const { state } = context;
  // A person should not have to wait for a timer before being asked.
  state.yields.sort((a, b) => Number(b.on === 'question') - Number(a.on === 'question'));
  for (let next = state.yields[0]; next; next = state.yields[0]) {
    const { id, on, detail } = next;
    context.event({
      type: 'yielded',
      ...(on === 'wait' ? { wait_id: id } : { question_id: id }),
      reason: clip(detail, 200),
    });
    const message = await (on === 'question' ? waitForAnswer : waitForResult)(context, next);
    if (message) state.yieldResults.push(message);
    state.yields = state.yields.filter((other) => other.id !== id);
  }
}
