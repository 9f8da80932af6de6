// What is known of a task's runs, and how they are ended.
import { join } from 'node:path';
import type { RuntimeName } from '../../config/profile';
import type { RunningStep } from '../../domain/task';
import { log } from '../../engine/log';
import { readOrDiscard } from '../../home/files';
import { runtimes } from '../agents/runtimes';
import { runnerOf, terminate } from '../process/detached';
import { runDir, runsOf } from './places';
import { closeRun, seeWriter } from './unflushed';

/** `run.json`: what a run was started as, whatever the task has become since. */
export interface RunFacts extends RunningStep {
  round: number;
  runtime?: RuntimeName;
  cwd: string;
}

export const factsOfRun = (dir: string): RunFacts | undefined => readOrDiscard(join(dir, 'run.json'));

/** Ends the task's runs from the `first` on that are still alive, with all that they started. */
export async function stopRuns(id: string, first = ''): Promise<void> {
  const runs = runsOf(id);
  seeWriter(id);
  for (const run of runs.filter((name) => name >= first)) {
    const dir = runDir(id, run);
    if (run === runs.at(-1) || runnerOf(dir)) await terminate(dir);
    tidy(dir);
  }
  // Whoever cancels need not wait for the disk.
  closeRun(id).catch((error) => log(`could not flush the worktree of ${id}`, error));
}

/** Removes what the run's CLI has left in its folder. */
export function tidy(dir: string): void {
  try {
    const facts = factsOfRun(dir);
    if (facts?.runtime) runtimes[facts.runtime].tidy?.(facts.cwd);
  } catch (error) {
    log(`could not tidy up after ${dir}`, error);
  }
}
