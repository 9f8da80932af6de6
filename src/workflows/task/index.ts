import {
  ActivityFailure,
  ApplicationFailure,
  allHandlersFinished,
  defineQuery,
  setHandler,
} from '@temporalio/workflow';
import { stepInput } from '../../domain/task/activity-inputs';
import { causeOfFailure } from '../../domain/task/causes';
import { STATE_QUERY, type Stage, type TaskState, WORKTREE_GONE } from '../../domain/task/state';
import { upgradeTaskState } from '../../domain/upgrades';
import { failureOf, shortActivity } from '../common/activities';
import { replayFirstReleaseTimer, replaysFirstRelease } from '../common/first-release';
import { handlersFinished, historyIsLong } from '../common/signals';
import { askIfOverRunLimit, askPerson, countFailure } from './ask-person';
import { withPersonsEdits } from './attach';
import { check } from './check';
import { Interruption, TaskContext } from './context';
import { deliver, withPullRequest } from './deliver';
import { endDelivery } from './deliver-end';
import { land, leaveLine } from './land';
import { acceptNotes, stageAfterNotes } from './notes';
import { acceptOperators } from './operators';
import { leaveGates, releaseSlotAndStack } from './resources';
import { stopWork } from './runs';
import { develop, plan, review } from './stages';
import { acceptYields } from './yields';

/** Each makes one attempt at its stage and names the stage to go to, which may be the same. */
const STAGES: Record<Exclude<Stage, 'done' | 'closed'>, (context: TaskContext) => Promise<Stage>> = {
  plan,
  develop,
  check,
  review,
  deliver,
  land,
};

/** One task, from its first worktree to its last review or its merge. */
export async function taskWorkflow(stored: TaskState | undefined): Promise<TaskState | undefined> {
  if (!stored) return undefined;
  const state = upgradeTaskState(stored);
  const context = new TaskContext(state);
  acceptOperators(context);
  acceptYields(context);
  acceptNotes(context);
  setHandler(defineQuery<TaskState>(STATE_QUERY), () => state);

  let stage = state.stage;
  while (stage !== 'done' && stage !== 'closed') {
    state.stage = stage;
    // A cancel from Temporal would not reach the next run.
    const closing = context.interruption?.kind === 'close' && !replaysFirstRelease();
    if (historyIsLong() && allHandlersFinished() && !closing) return context.publisher.continueAsNew(state);
    const step: (context: TaskContext) => Promise<Stage> = STAGES[stage];
    const next = await withPullRequest(context, () =>
      attempt(context, async () => {
        if (closing) context.throwIfInterrupted();
        await askIfOverRunLimit(context);
        return withPersonsEdits(context, step);
      }),
    );
    stage = stageAfterNotes(context, next);
  }

  stage = await endDelivery(context, await leaveLine(context, stage));
  const cleanUp = (): Promise<void> => shortActivity('clear away').clearAway(stepInput(state));
  const lastSteps = [releaseSlotAndStack(context), leaveGates(context), replayFirstReleaseTimer().then(cleanUp)];
  await Promise.all(lastSteps.map((step) => step.catch(context.recordFailure('cleanup_failed'))));
  state.stage = stage;
  state.task.attached = undefined;
  context.event({ type: stage, by: context.interruption?.by });
  await handlersFinished();
  return state;
}

/** Runs a step. If an operator interrupts or an activity gives up, work stops and a person decides. */
async function attempt(context: TaskContext, step: (context: TaskContext) => Promise<Stage>): Promise<Stage> {
  try {
    return await step(context);
  } catch (error) {
    const known =
      error instanceof Interruption || error instanceof ActivityFailure || error instanceof ApplicationFailure;
    if (!known) throw error;
    await stopWork(context, error instanceof Interruption && context.interruption?.kind !== 'note');
    const { interruption } = context;
    if (interruption?.kind === 'close') return 'closed';
    if (interruption?.kind === 'note') return context.state.stage;
    return attempt(context, async () => {
      if (interruption) context.event({ type: 'parked', by: interruption.by });
      const { code, message: reason } = failureOf(error);
      if (!interruption && code === WORKTREE_GONE.code) await countFailure(context, reason);
      else
        await askPerson(context, {
          type: 'policy_escalation',
          cause: causeOfFailure(code),
          reason,
          ...interruption?.action,
        });
      return context.state.stage;
    });
  }
}
