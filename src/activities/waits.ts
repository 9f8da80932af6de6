import { workflowIdOf } from '../domain/records';
import { WAIT, type Wait } from '../domain/wait/wait';
import type { Engine } from '../engine/engine';
import { waitEnvName } from '../engine/waits/conditions/condition';
import { holdingsOf } from '../engine/waits/evaluate';
import { removeEnv } from '../home/environments';

export interface WaitActivities {
  holdConditions(wait: Wait): Promise<void>;
  /** `kept`: the conditions whose match ended the wait. */
  releaseConditions(wait: Wait, kept: number[]): Promise<void>;
  /** Closes an agent's wait: its task has `collected` the result, or no longer wants it. */
  closeWait(id: string, collected: boolean): Promise<void>;
  answerQuestion(id: string, text: string, by: string): Promise<void>;
}

export const waitActivities = (engine: Engine): WaitActivities => ({
  async holdConditions(wait) {
    await Promise.all(holdingsOf(engine, wait).map(({ holding, context }) => holding.take(context)));
  },
  async releaseConditions(wait, kept) {
    await Promise.all(
      holdingsOf(engine, wait).map(({ holding, context }) => holding.release(context, kept.includes(context.index))),
    );
    removeEnv(waitEnvName(wait.id));
  },
  async closeWait(id, collected) {
    const [signal, payload] = collected ? [WAIT.collected, {}] : [WAIT.cancelled, 'its task was resumed'];
    await engine.workflows.signalIfOpen(workflowIdOf('wait', id), signal, payload);
  },
  answerQuestion: (id, text, by) =>
    engine.workflows.signalIfOpen(workflowIdOf('question', id), 'answer', { text, by, request: 'task-resolve' }),
});
