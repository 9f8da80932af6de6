import {
  ActivityFailure,
  ApplicationFailure,
  allHandlersFinished,
  defineQuery,
  setHandler,
} from '@temporalio/workflow';
import { stepInput } from '../../domain/task-inputs';
import { STATE_QUERY, type Stage, type TaskState, WORKTREE_GONE } from '../../domain/task-state';
import { upgradeTaskState } from '../../domain/task-upgrade';
import { failureOf, quick } from '../kit/activities';
import { replayStoringTimer, replaysFirstRelease } from '../kit/released';
import { handlersFinished, historyIsLong } from '../kit/signals';
import { deliver, withPullRequest } from './deliver';
import { endDelivery } from './deliver-end';
import { Interruption, Job } from './job';
import { acceptOperators } from './operators';
import { ask, countFailure, stopAtCeiling } from './people';
import { leaveGates, vacate } from './resources';
import { haltWork } from './runs';
import { check, develop, plan, review } from './stages';
import { acceptYields } from './yields';

/** Each makes one attempt at its stage and names the stage to go to, which may be the same. */
const STAGES: Record<Exclude<Stage, 'done' | 'closed'>, (job: Job) => Promise<Stage>> = {
  plan,
  develop,
  check,
  review,
  deliver,
};

/** One task, from its first worktree to its last review or its merge. */
export async function taskWorkflow(stored: TaskState | undefined): Promise<TaskState | undefined> {
  if (!stored) return undefined;
  const state = upgradeTaskState(stored);
  const job = new Job(state);
  acceptOperators(job);
  acceptYields(job);
  setHandler(defineQuery<TaskState>(STATE_QUERY), () => state);

  let stage = state.stage;
  while (stage !== 'done' && stage !== 'closed') {
    state.stage = stage;
    // A cancel from Temporal would not reach the next run.
    const closing = job.interruption?.kind === 'close' && !replaysFirstRelease();
    if (historyIsLong() && allHandlersFinished() && !closing) return job.publisher.continueAsNew(state);
    const step: (job: Job) => Promise<Stage> = STAGES[stage];
    stage = await withPullRequest(job, () =>
      attempt(job, async () => {
        if (closing) job.throwIfInterrupted();
        await stopAtCeiling(job);
        return step(job);
      }),
    );
  }

  stage = await endDelivery(job, stage);
  const clearAway = (): Promise<void> => quick('clear away').clearAway(stepInput(state));
  const lastSteps = [vacate(job), leaveGates(job), replayStoringTimer().then(clearAway)];
  await Promise.all(lastSteps.map((step) => step.catch(job.noteFailure('cleanup_failed'))));
  state.stage = stage;
  job.event(stage, job.interruption && { by: job.interruption.by });
  await handlersFinished();
  return state;
}

/** Runs a step. If an operator breaks in or an activity gives up, work stops where it is and a person decides. */
async function attempt(job: Job, step: (job: Job) => Promise<Stage>): Promise<Stage> {
  try {
    return await step(job);
  } catch (error) {
    const known =
      error instanceof Interruption || error instanceof ActivityFailure || error instanceof ApplicationFailure;
    if (!known) throw error;
    await haltWork(job, error instanceof Interruption);
    const { interruption } = job;
    if (interruption?.kind === 'close') return 'closed';
    return attempt(job, async () => {
      if (interruption) job.event('parked', { by: interruption.by });
      const { code, message: reason } = failureOf(error);
      if (!interruption && code === WORKTREE_GONE.code) await countFailure(job, reason);
      else await ask(job, { type: 'policy_escalation', reason, ...interruption?.action });
      return job.state.stage;
    });
  }
}
