import type { Ending } from '../../activities/process/detached';
import type { RunningStep } from '../../domain/task';
import { stepInput } from '../../domain/task-inputs';
import { addEvent } from '../../domain/task-ledger';
import { runNumber } from '../../domain/task-state';
import { formatDuration, iso } from '../../domain/time';
import { attached, quick } from '../kit/activities';
import type { Job } from './job';
import { occupy } from './resources';
import { lostStack } from './stack';

/** Marks a run as begun. Its name comes from the stored state, so a repeat after a crash finds the same run. */
export function beginRun<Step extends Pick<RunningStep, 'kind' | 'profile'>>(job: Job, what: Step): Step & RunningStep {
  job.throwIfInterrupted();
  const step = { ...what, run: `${runNumber(++job.state.runs)}-${what.kind}`, since: iso() };
  job.state.started = true;
  job.task.running = step;
  return step;
}

export interface ScriptResult {
  ending: Ending;
  log: string;
  /** What went wrong, if anything. */
  failure?: string;
}

/** Runs the repository's `setup` or `check`. Either takes an agent slot, since either can load the machine as much. */
export async function runScript(job: Job, kind: 'setup' | 'check', script: string): Promise<ScriptResult> {
  const { state, task } = job;
  // The stack's own commands may need what `setup` installs.
  await occupy(job, kind === 'check');
  const step = beginRun(job, { kind });
  await job.interruptible(() => quick(`start ${kind}`).startScript(stepInput(state), step, script));
  job.spendResume();
  state.countedRuns++;
  job.publish();
  const limitMs = state.limits[kind];
  // `setup` may leave a helper running, such as a build daemon; that ends with the task.
  const watching = attached(kind).watchScript({ task: task.id, run: step.run, limitMs }, kind === 'setup');
  const { log, lentSlot, ...ending } = await job.unlessInterrupted(watching);
  task.running = null;
  if (lentSlot) job.slot = 'maybe';

  const passed = ending.ended === 'exited' && ending.code === 0;
  // A check that lost its stack says nothing of the work.
  if (!passed && kind === 'check' && (await lostStack(job)))
    return { ending: { ended: 'lost' }, log, failure: 'The stack was lost while `check` ran.' };
  const how = {
    exited: `exited with ${'code' in ending && ending.code}`,
    timed_out: `ran past its limit of ${formatDuration(limitMs)}`,
    lost: 'was killed',
  };
  const failure = passed ? undefined : `\`${kind}\` ${how[ending.ended]}.`;
  job.event(`${kind}_${passed ? 'passed' : 'failed'}`, { round: task.round, reason: failure });
  return { ending, log, failure };
}

/** Ends whatever runs in the worktree. With `keep`, unfinished work goes onto the branch. */
export async function haltWork(job: Job, keep: boolean): Promise<void> {
  const { state, task } = job;
  await quick('end running processes').stopRuns(task.id).catch(job.noteFailure('cleanup_failed'));
  task.running = null;
  if (!keep || state.stage !== 'develop') return;
  // If this fails, the work is still in the worktree, which nothing deletes.
  const snapshot = await quick('commit unfinished work')
    .commitWork(stepInput(state), true)
    .catch(job.noteFailure('work_not_committed'));
  if (snapshot?.problem) addEvent(task, 'work_not_committed', { reason: snapshot.problem });
  if (snapshot?.changed) task.head = snapshot.head;
}
