// Launches, watches and ends the command of a recorded run.

import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { explainRefusedWrite } from '../adapters/confinement/refused-write';
import { LaybyError } from '../domain/errors';
import type { ProcessEnding, ProcessId } from '../domain/process';
import { launchFile, recordedDir } from '../home/run-files';
import { readJson } from '../system/files';
import { inTurn } from '../system/in-turn';
import {
  endingOf,
  type LaunchOptions,
  launchDetached,
  terminateDetached,
  wasLaunched,
  watchDetached,
} from '../system/processes/detached';
import { isAlive } from '../system/processes/identity';
import { endProcesses } from '../system/processes/marks';

export const launchRecorded = (id: string): Promise<void> =>
  inTurn(recordedDir(id), async () => {
    const launchOptions = readJson<LaunchOptions>(launchFile(id));
    try {
      if (launchOptions) await launchDetached(recordedDir(id), launchOptions);
      else if (!wasLaunched(recordedDir(id))) throw new LaybyError('internal', 'its command was not kept');
    } catch (error) {
      throw error instanceof LaybyError ? error : new LaybyError('internal', String(error));
    } finally {
      rmSync(launchFile(id), { force: true });
    }
  });

export async function watchRecorded(
  id: string,
  relay: ProcessId | undefined,
  signal: AbortSignal,
): Promise<ProcessEnding> {
  const dir = recordedDir(id);
  while (relay && isAlive(relay) && endingOf(dir)?.ended !== 'exited') await sleep(100, undefined, { signal });
  const ending = await watchDetached(dir, { signal });
  // If the runner was lost, its children would keep running unrecorded, and might hold a lock.
  if (ending.ended !== 'exited') await terminateDetached(dir);
  else if (ending.code !== 0) explainRefusedWrite(dir);
  return ending;
}

export async function endRecorded(id: string, relay?: ProcessId): Promise<void> {
  await Promise.all([terminateDetached(recordedDir(id)), endProcesses(relay ? [relay] : [])]);
}
