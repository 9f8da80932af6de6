// Reads and stops a task's runs.
import { join } from 'node:path';
import { runtimes } from '../../../adapters/agents/runtimes';
import type { RuntimeName } from '../../../domain/agent/agent';
import type { RunningStep } from '../../../domain/task/task';
import { runDir, runsOf } from '../../../home/task-files';
import { readOrDiscard } from '../../../system/files';
import { log } from '../../../system/log';
import { liveWrapperOf, terminateDetached } from '../../../system/processes/detached';
import { markIntactIfWriterAlive, markRunFlushed } from '../workspace/dirty-marker';

/** `run.json`: the run's settings at launch, unaffected by later changes to the task. */
export interface RunFacts extends RunningStep {
  round: number;
  runtime?: RuntimeName;
  cwd: string;
}

export const readRunFacts = (dir: string): RunFacts | undefined => readOrDiscard(join(dir, 'run.json'));

/** Stops the task's live runs from `first` on, with all their descendants. */
export async function stopRuns(id: string, first = ''): Promise<void> {
  const runs = runsOf(id);
  markIntactIfWriterAlive(id);
  for (const run of runs.filter((name) => name >= first)) {
    const dir = runDir(id, run);
    if (run === runs.at(-1) || liveWrapperOf(dir)) await terminateDetached(dir);
    cleanUpAfterRun(dir);
  }
  // Not awaited: a cancel need not wait for the flush.
  markRunFlushed(id).catch((error) => log(`could not flush the worktree of ${id}`, error));
}

/** Removes what the run's CLI has left in its folder. */
export function cleanUpAfterRun(dir: string): void {
  try {
    const facts = readRunFacts(dir);
    if (facts?.runtime) runtimes[facts.runtime].cleanUp?.(facts.cwd);
  } catch (error) {
    log(`could not tidy up after ${dir}`, error);
  }
}
