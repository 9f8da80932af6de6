// Which task runs `install.run` for a key, while the others that need it wait. A file, so that it outlasts the daemon.

import { rmSync } from 'node:fs';
import { workflowIdOf } from '../../../domain/records';
import { AGENTS, slotTicket } from '../../../domain/task/state';
import { isFinished } from '../../../domain/task/task';
import { runsOf } from '../../../home/task-files';
import { readOrDiscard, writeJson } from '../../../system/files';
import { inTurn } from '../../../system/in-turn';
import type { Engine } from '../../engine';
import { inCache } from './cache';

interface Claim {
  task: string;
  /** How many runs the task has, with the one that installs. */
  runs: number;
}

export const CLAIM_SUFFIX = '.claim';
const claimFile = (key: string): string => inCache(key + CLAIM_SUFFIX);

/** The task with a claim on `key`. It loses that when it ends, asks for a person, pauses or goes on to another run. */
async function claimant({ view, loader, pools }: Engine, key: string): Promise<string | undefined> {
  const claim = readOrDiscard<Claim>(claimFile(key));
  if (!claim || runsOf(claim.task).length > claim.runs) return undefined;
  // After a pause it needs a slot again, and those who wait for it might have them all.
  const ticket = pools.line(pools.idOf(AGENTS)).get(slotTicket(claim.task));
  if (ticket?.standing.state === 'waiting' && !ticket.underWay) return undefined;
  const isAtWork = (): boolean => {
    const task = view.get('task', claim.task);
    return task !== undefined && !isFinished(task) && !task.action;
  };
  // The view can lag behind a resume.
  if (!isAtWork()) await loader.read(workflowIdOf('task', claim.task));
  return isAtWork() ? claim.task : undefined;
}

/** Claims `key` for the task's next run, unless another task has it. */
export const claim = (engine: Engine, key: string, task: string): Promise<boolean> =>
  inTurn(claimFile(key), async () => {
    if (((await claimant(engine, key)) ?? task) !== task) return false;
    writeJson(claimFile(key), { task, runs: runsOf(task).length + 1 } satisfies Claim);
    return true;
  });

/** Removes the claim on `key`, unless it is held by a task other than `task`. */
export const dropClaim = (engine: Engine, key: string, task?: string): Promise<void> =>
  inTurn(claimFile(key), async () => {
    if (((await claimant(engine, key)) ?? task) === task) rmSync(claimFile(key), { force: true });
  });
