import { setTimeout as sleep } from 'node:timers/promises';
import { lastValidConfig } from '../../config/home-config';
import { hostQueue } from '../../domain/fleet/host';
import { RELAY_ID } from '../../domain/fleet/relay';
import { SEARCH_ATTRIBUTES, workflowIdOf } from '../../domain/records';
import { iso, MINUTE } from '../../domain/time';
import { log } from '../../system/log';
import type { Engine } from '../engine';
import type { Reactor } from '../reactor';

import { removeOldBaseResults } from '../tasks/base-results';
import { tidyInstalls } from '../tasks/install/evict';

import { removePendingProjects } from '../tasks/left-running';

import { LONG_RETENTION } from '../temporal/connection';
import { isNotFound } from '../temporal/errors';
import { dropKeptRecords } from '../view/kept-records';
import { removeOrphans } from './orphans';

/** About the number of changes that fill one history. */
const CHANGES_PER_CLEANUP = 300;
/** Time for a caller to fetch a result that a run produced just before it closed. */
const RESULT_GRACE_MS = 2000;

const closedFor = (ms: number): string => `CloseTime < '${iso(Date.now() - ms)}'`;
const continuedFor = (ms: number): string => `ExecutionStatus = 'ContinuedAsNew' AND ${closedFor(ms)}`;

/** Deletes this host's and the fleet's runs that match the visibility query `filter`. */
async function deleteRuns({ client, namespace, host, fleetQueue }: Engine, filter: string): Promise<void> {
  // The namespace may hold other programs' workflows.
  const own = `${SEARCH_ATTRIBUTES.status} IS NOT NULL AND TaskQueue IN ('${hostQueue(host)}', '${fleetQueue}', '${RELAY_ID}')`;
  const query = `${own} AND ${filter}`;
  for await (const { workflowId, runId } of client.workflow.list({ query })) {
    // Temporal deletes in the background, and lists the run until it has.
    await client.workflowService
      .deleteWorkflowExecution({ namespace, workflowExecution: { workflowId, runId } })
      .catch((error) => isNotFound(error) || Promise.reject(error));
  }
}

/** Tasks stay for the whole retention. Of other workflows, continued-as-new runs go soon, and ended ones later. */
function deleteHistories(engine: Engine, continuedMs: number, endedMs: number): Promise<void> {
  // A forgotten host must stay forgotten.
  const old = `WorkflowType != 'host' AND ${closedFor(endedMs)}`;
  return deleteRuns(engine, `WorkflowType != 'task' AND ((${continuedFor(continuedMs)}) OR (${old}))`);
}

/** Drops from the view what is gone, whether this host deleted it, another did, or the retention ran out. */
async function forgetDeleted({ view, loader }: Engine, endedMs: number): Promise<void> {
  for (const { kind, id, open, seq } of view.entries()) {
    // `seq` is the time of the record's last change.
    const keptMs = kind === 'task' ? Number(LONG_RETENTION.seconds) * 1000 : endedMs;
    if (!open && seq < Date.now() - keptMs) await loader.read(workflowIdOf(kind, id));
  }
}

/** Keeps the database and the home from growing without end. */
export const tidyHistories: Reactor = async (engine) => {
  // The first cleanup comes early, for daemons that never run for long.
  for (let pause = Math.min(MINUTE, lastValidConfig().history.tidy_every); ; ) {
    await sleep(pause, undefined, { ref: false });
    if (engine.stopping.aborted) return;
    const { tidy_every, keep_ended } = lastValidConfig().history;
    engine.pools.forgetEnded(Date.now());
    await deleteHistories(engine, tidy_every, keep_ended)
      .then(() => forgetDeleted(engine, keep_ended))
      .then(removePendingProjects)
      .then(() => removeOrphans(engine, keep_ended))
      .then(() => tidyInstalls(engine))
      .then(() => removeOldBaseResults(keep_ended))
      .then(() => dropKeptRecords(engine))
      .catch((error) => log('could not tidy up; trying again later', error));
    pause = tidy_every;
  }
};

/** A busy pool or feed fills a history in seconds, so its old runs are deleted by change count, not on a timer. */
export const deleteContinuedRuns: Reactor = (engine) => {
  let changes = 0;
  const count = (): void => {
    if (++changes % CHANGES_PER_CLEANUP !== 0) return;
    deleteRuns(engine, `WorkflowType IN ('pool', 'feed') AND ${continuedFor(RESULT_GRACE_MS)}`).catch((error) =>
      log('could not delete spent runs; trying again later', error),
    );
  };
  engine.view.on('pool', count);
  engine.view.on('feed', count);
};
