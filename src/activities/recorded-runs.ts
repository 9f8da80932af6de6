// The folder of a recorded run, and what its workflow does to the command.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cancellationSignal } from '@temporalio/activity';
import { LaybyError } from '../domain/errors';
import type { ProcessId } from '../domain/process';
import { readJson } from '../home/files';
import { inHome } from '../home/paths';
import { inTurn } from './in-turn';
import { type Ending, endingOf, type Launch, launch, terminate, wasLaunched, watch } from './process/detached';
import { isAlive } from './process/identity';
import { endProcesses } from './process/sweep';

export const recordedDir = (id: string): string => inHome('runs', id);
/** The command line as a person would type it. */
export const commandFile = (id: string): string => join(recordedDir(id), 'command');
/** It holds an environment, so it lasts only until the launch. */
export const launchFile = (id: string): string => join(recordedDir(id), 'launch.json');

const launchRecorded = (id: string): Promise<void> =>
  inTurn(recordedDir(id), async () => {
    const how = readJson<Launch>(launchFile(id));
    try {
      if (how) await launch(recordedDir(id), how);
      else if (!wasLaunched(recordedDir(id))) throw new LaybyError('internal', 'its command was not kept');
    } catch (error) {
      throw error instanceof LaybyError ? error : new LaybyError('internal', String(error));
    } finally {
      rmSync(launchFile(id), { force: true });
    }
  });

async function watchRecorded(id: string, relay?: ProcessId): Promise<Ending> {
  const [dir, signal] = [recordedDir(id), cancellationSignal()];
  while (relay && isAlive(relay) && endingOf(dir)?.ended !== 'exited') await sleep(100, undefined, { signal });
  const ending = await watch(dir, { signal });
  // What a lost runner had started would go on unrecorded, and might hold a lock.
  if (ending.ended !== 'exited') await terminate(dir);
  return ending;
}

async function endRecorded(id: string, relay?: ProcessId): Promise<void> {
  await Promise.all([terminate(recordedDir(id)), endProcesses(relay ? [relay] : [])]);
}

export const recordedRunActivities = { launchRecorded, watchRecorded, endRecorded };
