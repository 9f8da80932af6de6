// The last look before a run starts. A task keeps its slot from step to step, so the line alone would not stop it.

import { runtimes } from '../../adapters/agents/runtimes';
import { allowanceFrom } from '../../domain/quota/budget';
import type { RunTerms } from '../../domain/quota/held-task';
import { holdOn } from '../../domain/quota/hold';
import { currentPause } from '../../home/pause';
import { runDir } from '../../home/task-files';
import { wasLaunched } from '../../system/processes/detached';
import type { Engine } from '../engine';
import { recordOf } from './judge';
import { situationOf } from './situation';
import { noteLiveRun, releaseAllowance } from './spend';
import { writeTerms } from './terms-file';

/** `held`: nothing was started, and the task must get in line again. */
export type StartOutcome = 'held' | undefined;

export const isPausedBefore = (task: string, run: string): boolean =>
  currentPause() !== undefined && !wasLaunched(runDir(task, run));

/** Sets the run's share of each budget aside and starts it, unless something has come in its way since its admission. */
export async function startOnTerms(
  engine: Engine,
  { task, run, terms }: { task: string; run: string; terms?: RunTerms },
  start: (allowance?: number) => Promise<void>,
): Promise<StartOutcome> {
  const dir = runDir(task, run);
  if (!terms || wasLaunched(dir)) return void (await start());
  const situation = situationOf(engine, await recordOf(engine, task), terms.candidate);
  // No `await` from the look to the note, so that two runs cannot both take the last of a budget.
  if (holdOn({ ...situation, waived: ['cap', ...terms.waived] }, Date.now())) return 'held';
  const allowance = runtimes[situation.runtime].takesAllowance ? allowanceFrom(situation.budgets) : undefined;
  noteLiveRun(task, { run, allowance });
  try {
    writeTerms(dir, { ...terms, allowance });
    return void (await start(allowance));
  } catch (error) {
    releaseAllowance(task);
    throw error;
  }
}
