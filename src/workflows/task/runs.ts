import { patched } from '@temporalio/workflow';
import type { ProcessEnding } from '../../domain/process';
import { setFields } from '../../domain/set-fields';
import { stepInput } from '../../domain/task/activity-inputs';
import { describeLeftOut } from '../../domain/task/forbidden-files';
import { describeEnding } from '../../domain/task/script-ending';
import { runNumber } from '../../domain/task/state';
import type { RunningStep } from '../../domain/task/task';
import { addEvent } from '../../domain/task/timeline';
import { clip } from '../../domain/text';
import { iso } from '../../domain/time';
import { longActivity, shortActivity } from '../common/activities';
import type { TaskContext } from './context';
import { acquireSlotAndStack, releaseSlot } from './resources';
import { lostStack } from './stack';

/** Marks a run as begun. Its name comes from the stored state, so a repeat after a crash finds the same run. */
export function beginRun<Step extends Pick<RunningStep, 'kind' | 'profile'>>(
  context: TaskContext,
  what: Step,
): Step & RunningStep {
  context.throwIfInterrupted();
  const step = { ...what, run: `${runNumber(++context.state.runs)}-${what.kind}`, since: iso() };
  context.state.started = true;
  context.task.running = step;
  return step;
}

/** For a run that was held back: frees the slot, so that the task gets in line again. */
export async function giveWay(context: TaskContext): Promise<undefined> {
  context.task.running = null;
  await releaseSlot(context);
}

export interface ScriptResult {
  ending: ProcessEnding;
  log: string;
  /** What went wrong, if anything. */
  failure?: string;
}

/** Runs the repository's `install`, `setup` or `check`, in an agent slot, since it can load the machine as much. */
export async function runScript(
  context: TaskContext,
  kind: 'install' | 'setup' | 'check',
  script: string,
): Promise<ScriptResult> {
  const { state, task } = context;
  // The stack's own commands may need what `setup` installs.
  await acquireSlotAndStack(context, kind === 'check');
  const step = beginRun(context, { kind });
  const runLater = (): Promise<ScriptResult> => giveWay(context).then(() => runScript(context, kind, script));
  const outcome = await context.interruptible(() =>
    shortActivity(`start ${kind}`).startScript(stepInput(state), step, script),
  );
  if (outcome === 'held') return runLater();
  context.consumeResume();
  state.countedRuns++;
  context.publish();
  const limitMs = state.limits[kind === 'install' ? 'setup' : kind];
  // `setup` may leave a helper running, such as a build daemon; that ends with the task.
  const watching = longActivity(kind).watchScript({ task: task.id, run: step.run, limitMs }, kind === 'setup');
  const { log, lentSlot, refusedWrite, held, ...ending } = await context.unlessInterrupted(watching);
  if (held) return runLater();
  task.running = null;
  if (lentSlot) context.slot = 'maybe';

  const passed = ending.ended === 'exited' && ending.code === 0;
  // A check that lost its stack says nothing about the work, so it counts as lost, not failed.
  if (!passed && kind === 'check' && (await lostStack(context)))
    return { ending: { ended: 'lost' }, log, failure: 'The stack was lost while `check` ran.' };
  const failure = describeEnding(kind, { ...ending, refusedWrite }, limitMs);
  context.event({ type: `${kind}_${passed ? 'passed' : 'failed'}`, round: task.round, reason: failure });
  return { ending, log, failure };
}

/** Whether a person may have edited the worktree of a task that they now cancel. */
const closesOnEdits = ({ state, interruption, mayHaveEdits }: TaskContext): boolean =>
  interruption?.kind === 'close' &&
  mayHaveEdits &&
  ['check', 'review'].includes(state.stage) &&
  patched('a cancel saves edits');

/** Ends whatever runs in the worktree. With `keep`, unfinished work goes onto the branch. */
export async function stopWork(context: TaskContext, keep: boolean): Promise<void> {
  const { state, task } = context;
  await shortActivity('end running processes').stopRuns(task.id).catch(context.recordFailure('cleanup_failed'));
  task.running = null;
  if (!keep || (state.stage !== 'develop' && !closesOnEdits(context))) return;
  // If this fails, the work is still in the worktree, which nothing deletes.
  const snapshot = await shortActivity('commit unfinished work')
    .commitWork(stepInput(state), { unfinished: true })
    .catch(context.recordFailure('work_not_committed'));
  if (!snapshot) return;
  const { problem, leftOut = [], changed, head, base = task.base_commit } = snapshot;
  const reason = problem ?? (leftOut.length > 0 && `Only in the worktree:\n${describeLeftOut(leftOut)}`);
  if (reason) addEvent(task, { type: 'work_not_committed', reason: clip(reason, 600) });
  if (changed) setFields(task, { head, base_commit: base });
}
