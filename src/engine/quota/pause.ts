// `layby pause`. It is a setting of the pool of agent slots, so whatever waits for a slot waits for its end.

import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Pause } from '../../domain/quota/hold';
import { workflowIdOf } from '../../domain/records';
import { NUDGE } from '../../domain/requests';
import { AGENTS, slotTicket } from '../../domain/task/state';
import { currentPause, savePause } from '../../home/pause';
import { terminateDetached } from '../../system/processes/detached';
import type { Engine } from '../engine';
import { openLeases } from '../leases/leases';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';

/** Pauses, or with undefined unpauses. */
export async function setPause(engine: Engine, pause: Pause | undefined): Promise<void> {
  const { pools, workflows, view } = engine;
  savePause(pause);
  const line = await pools.apply(pools.idOf(AGENTS));
  view.announce({ kind: 'pool', id: pools.idOf(AGENTS) });
  if (!pause) return;
  // A task keeps its stack while it waits for a slot, but not through a pause.
  const inLine = openLeases(engine).flatMap(({ task }) => (task && line.position(slotTicket(task)) ? task : []));
  await Promise.all(inLine.map((id) => workflows.signal(workflowIdOf('task', id), NUDGE, 'layby is paused')));
}

/** Resolves when a pause begins, is replaced or ends. */
function untilPauseChanges({ pools, view }: Pick<Engine, 'pools' | 'view'>, signal: AbortSignal): Promise<unknown> {
  const pause = currentPause();
  const deadline = pause?.until ? Date.parse(pause.until) : undefined;
  const changed = (): true | undefined => currentPause() !== pause || undefined;
  return view.until([workflowIdOf('pool', pools.idOf(AGENTS))], changed, { signal, deadline });
}

/** Tells the pool when a pause has run out, or was changed by a daemon that died before it could. */
export const endPauses: Reactor = async ({ pools, view, stopping }) => {
  const id = (): string => pools.idOf(AGENTS);
  const isOutdated = (): boolean =>
    pools.seqOf(id()) !== undefined && pools.line(id()).settings.paused !== pools.scopes.settingsOf(id()).paused;
  while (!stopping.aborted) {
    if (isOutdated()) await retryUntilDone('follow the pause', stopping, () => pools.apply(id()));
    else await untilPauseChanges({ pools, view }, stopping).catch(() => {});
  }
};

const pauseMark = (dir: string): string => join(dir, 'paused');

/** For each tick of a script's watcher: ends the script under `layby pause --now`. */
export async function stopScriptIfPaused(dir: string): Promise<void> {
  if (!currentPause()?.now) return;
  writeFileSync(pauseMark(dir), '');
  await terminateDetached(dir);
}

/** Such a script has neither passed nor failed, and runs again. */
export const wasStoppedByPause = (dir: string): boolean => existsSync(pauseMark(dir));

/** For a script that runs in no agent slot. Resolves once no pause is in force. */
export async function untilUnpaused({ pools, view }: Engine, signal: AbortSignal): Promise<void> {
  while (currentPause()) await untilPauseChanges({ pools, view }, signal);
}
