// What is known of a task's runs, and how they are ended.
import { join } from 'node:path';
import { runtimes } from '../../../adapters/agents/runtimes';
import type { RuntimeName } from '../../../domain/agent/agent';
import type { RunningStep } from '../../../domain/task/task';
import { runDir, runsOf } from '../../../home/task-files';
import { readOrDiscard } from '../../../system/files';
import { log } from '../../../system/log';
import { liveWrapperOf, terminateDetached } from '../../../system/processes/detached';
import { markRunFlushed, noteLiveWriter } from '../workspace/dirty-marker';

/** `run.json`: what a run was started as, whatever the task has become since. */
export interface RunFacts extends RunningStep {
  round: number;
  runtime?: RuntimeName;
  cwd: string;
}

export const readRunFacts = (dir: string): RunFacts | undefined => readOrDiscard(join(dir, 'run.json'));

/** Ends the task's runs from the `first` on that are still alive, with all that they started. */
export async function stopRuns(id: string, first = ''): Promise<void> {
  const runs = runsOf(id);
  noteLiveWriter(id);
  for (const run of runs.filter((name) => name >= first)) {
    const dir = runDir(id, run);
    if (run === runs.at(-1) || liveWrapperOf(dir)) await terminateDetached(dir);
    cleanUpAfterRun(dir);
  }
  // Whoever cancels need not wait for the disk.
  markRunFlushed(id).catch((error) => log(`could not flush the worktree of ${id}`, error));
}

/** Removes what the run's CLI has left in its folder. */
export function cleanUpAfterRun(dir: string): void {
  try {
    const facts = readRunFacts(dir);
    if (facts?.runtime) runtimes[facts.runtime].tidy?.(facts.cwd);
  } catch (error) {
    log(`could not tidy up after ${dir}`, error);
  }
}
