// Waiting in an agent's place, between two turns of its conversation.
import type { Question } from '../../domain/question';
import type { Message } from '../../domain/task-state';
import { clip } from '../../domain/text';
import type { Wait } from '../../domain/wait';
import { messageOfQuestion, messageOfWait, UNYIELDED, YIELDED, type Yield } from '../../domain/yield';
import { quick } from '../kit/activities';
import { onSignal } from '../kit/signals';
import type { Job } from './job';
import { askUnless } from './people';
import { freeSlot, standStill } from './resources';

export function acceptYields({ state }: Job): void {
  const forget = (id: string): void => {
    state.yields = state.yields.filter((known) => known.id !== id);
  };
  onSignal(UNYIELDED, forget);
  onSignal<Yield>(YIELDED, (added) => {
    forget(added.id);
    state.yields.push(added);
  });
}

async function answerTo(job: Job, { id, detail }: Yield): Promise<Message | undefined> {
  const watching = job.publisher.watch('question', id, { where: { state: ['answered', 'withdrawn'] } });
  try {
    const given = await askUnless(job, { type: 'question', reason: detail, request_id: id }, () =>
      Boolean(watching.match),
    );
    job.publish();
    if (!given) return messageOfQuestion(watching.match?.value as Question);
    // It came through `task resolve`, whose note is in every later prompt.
    await quick('record the answer').answerQuestion(id, given.note ?? '', given.by);
    return undefined;
  } finally {
    watching.stop();
  }
}

async function resultOf(job: Job, { id, detail, until }: Yield): Promise<Message> {
  const { state } = job;
  const watching = job.publisher.watch('wait', id, { where: { over: [true] } });
  try {
    await (state.yields.some(({ keepsStack }) => keepsStack) ? freeSlot(job) : standStill(job));
    await job.wait({ reason: 'condition', until, detail }, () => watching.match !== undefined || state.force);
  } finally {
    watching.stop();
  }
  const wait: Wait | undefined = watching.match?.value;
  await quick('close the wait').closeWait(id, wait !== undefined);
  return messageOfWait(detail, wait);
}

/** Waits, holding no agent slot, for all that the agent's last turn yielded on. Its next prompt has the results. */
export async function sitOutYields(job: Job): Promise<void> {
  const { state } = job;
  // A person should not have to wait for a timer before being asked.
  state.yields.sort((a, b) => Number(b.on === 'question') - Number(a.on === 'question'));
  for (let next = state.yields[0]; next; next = state.yields[0]) {
    const { id, on, detail } = next;
    job.event('yielded', { [`${on}_id`]: id, reason: clip(detail, 200) });
    const message = await (on === 'question' ? answerTo : resultOf)(job, next);
    if (message) state.results.push(message);
    state.yields = state.yields.filter((other) => other.id !== id);
  }
}
