import { setTimeout as sleep } from 'node:timers/promises';
import { lastValidConfig } from '../../config/home-config';
import { hostQueue } from '../../domain/fleet/host';
import { RELAY_ID } from '../../domain/fleet/relay';
import { SEARCH_ATTRIBUTES, workflowIdOf } from '../../domain/records';
import { iso, MINUTE } from '../../domain/time';
import { log } from '../../system/log';
import type { Engine } from '../engine';
import type { Reactor } from '../reactor';
import { LONG_RETENTION } from '../temporal/connection';
import { isNotFound } from '../temporal/errors';
import { dropKeptRecords } from '../view/kept-records';
import { removeOrphans } from './orphans';

/** About as many as fill one history. */
const CHANGES_BETWEEN_LOOKS = 300;
/** Time for a call that a run answered at its very end to fetch that answer. */
const LAST_ANSWERS_MS = 2000;

const closedFor = (ms: number): string => `CloseTime < '${iso(Date.now() - ms)}'`;
const spentFor = (ms: number): string => `ExecutionStatus = 'ContinuedAsNew' AND ${closedFor(ms)}`;

/** Deletes those of this host's and the fleet's runs that the visibility query `which` finds. */
async function deleteRuns({ client, namespace, host, fleetQueue }: Engine, which: string): Promise<void> {
  // The namespace may hold other programs' workflows.
  const own = `${SEARCH_ATTRIBUTES.status} IS NOT NULL AND TaskQueue IN ('${hostQueue(host)}', '${fleetQueue}', '${RELAY_ID}')`;
  const query = `${own} AND ${which}`;
  for await (const { workflowId, runId } of client.workflow.list({ query })) {
    // Temporal deletes in the background, and lists the run until it has.
    await client.workflowService
      .deleteWorkflowExecution({ namespace, workflowExecution: { workflowId, runId } })
      .catch((error) => isNotFound(error) || Promise.reject(error));
  }
}

/** Tasks stay for the namespace's whole retention. Of the others, spent runs go soon, and ended workflows later. */
function deleteHistories(engine: Engine, spentMs: number, endedMs: number): Promise<void> {
  // A forgotten host must stay forgotten.
  const old = `WorkflowType != 'host' AND ${closedFor(endedMs)}`;
  return deleteRuns(engine, `WorkflowType != 'task' AND ((${spentFor(spentMs)}) OR (${old}))`);
}

/** Drops from the view what is gone, whether this host deleted it, another did, or the retention ran out. */
async function forgetDeleted({ view, loader }: Engine, endedMs: number): Promise<void> {
  for (const { kind, id, open, seq } of view.entries()) {
    // A record's number is the time of its last change.
    const keptMs = kind === 'task' ? Number(LONG_RETENTION.seconds) * 1000 : endedMs;
    if (!open && seq < Date.now() - keptMs) await loader.read(workflowIdOf(kind, id));
  }
}

/** Keeps the database and the home from growing without end. */
export const tidyHistories: Reactor = async (engine) => {
  // The first look comes early, for daemons that never run for long.
  for (let pause = Math.min(MINUTE, lastValidConfig().history.tidy_every); ; ) {
    await sleep(pause, undefined, { ref: false });
    if (engine.stopping.aborted) return;
    const { tidy_every, keep_ended } = lastValidConfig().history;
    engine.pools.forgetEnded(Date.now());
    await deleteHistories(engine, tidy_every, keep_ended)
      .then(() => forgetDeleted(engine, keep_ended))
      .then(() => removeOrphans(engine, keep_ended))
      .then(() => dropKeptRecords(engine))
      .catch((error) => log('could not tidy up; trying again later', error));
    pause = tidy_every;
  }
};

/** A busy pool or feed fills a history in seconds, so its spent runs go as it makes them, not by the clock. */
export const deleteContinuedRuns: Reactor = (engine) => {
  let changes = 0;
  const count = (): void => {
    if (++changes % CHANGES_BETWEEN_LOOKS !== 0) return;
    deleteRuns(engine, `WorkflowType IN ('pool', 'feed') AND ${spentFor(LAST_ANSWERS_MS)}`).catch((error) =>
      log('could not delete spent runs; trying again later', error),
    );
  };
  engine.view.on('pool', count);
  engine.view.on('feed', count);
};
