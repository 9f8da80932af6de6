// Starts several tasks, all or none. Temporal cannot start several workflows in one step, so the step that decides is
// the writing of one file with all their states. Whatever a crash leaves of it is started by the next daemon.
import { readdirSync, rmSync } from 'node:fs';
import type { TaskState } from '../../domain/task/state';
import type { Engine } from '../../engine/engine';
import type { Reactor } from '../../engine/reactor';
import { retryUntilDone } from '../../engine/temporal/errors';
import { readOrDiscard, unlessMissing, writeJson } from '../../system/files';
import { shortHash } from '../../system/hash';
import { inTurn } from '../../system/in-turn';
import { inHome } from '../../system/paths';
import { startTask } from './start';

const fileOf = (request: string): string => inHome('batches', `${shortHash(request, 16)}.json`);

const startStored = (engine: Engine, file: string): Promise<void> =>
  inTurn(file, async () => {
    for (const state of readOrDiscard<TaskState[]>(file) ?? []) await startTask(engine, state);
    rmSync(file, { force: true });
  });

const startEventually = (engine: Engine, file: string): Promise<void> =>
  retryUntilDone('start the rest of a backlog', engine.stopping, () => startStored(engine, file));

/** Starts what is left of this request's batch, if it has one. */
export const finishBatch = (engine: Engine, request: string): Promise<void> => startStored(engine, fileOf(request));

/** The tasks start in the order given. */
export async function startBatch(engine: Engine, request: string, states: TaskState[]): Promise<void> {
  writeJson(fileOf(request), states);
  await startEventually(engine, fileOf(request));
  engine.stopping.throwIfAborted();
}

export const finishBatches: Reactor = (engine) => {
  for (const name of unlessMissing(() => readdirSync(inHome('batches'))) ?? [])
    if (name.endsWith('.json')) void startEventually(engine, inHome('batches', name));
};
