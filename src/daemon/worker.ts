import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { InjectedSinks, WorkerOptions } from '@temporalio/worker';
import { Worker } from '@temporalio/worker';
import { createActivities } from '../activities';
import { LaybyError, messageOf } from '../domain/errors';
import { LONG_HEARTBEAT_GLOBAL, QUICK_HEARTBEAT_MS } from '../domain/step-heartbeats';
import type { Engine } from '../engine/engine';
import type { TemporalConnection } from '../engine/temporal/connection';
import { dataConverterWith } from '../engine/temporal/connection';
import { PACKAGE_ROOT } from '../system/paths';
import type { ViewSinks } from '../workflows';

/** Rejects as soon as the worker stops taking work. The SDK itself first waits for every activity to end. */
export async function runWorker(worker: Worker): Promise<never> {
  let cause = 'see the lines before this one in `layby logs`';
  worker.run().catch((error) => {
    cause = messageOf(error);
  });
  do await sleep(2000);
  while (worker.getState() === 'RUNNING');
  throw new LaybyError('unreachable', `The worker has failed: ${cause}`, { code: 'WORKER_FAILED' });
}

/** A workflow can read no setting, so the interval goes into its code, at the end to keep the source map right. */
function workflowBundle(heartbeatMs?: number): WorkerOptions['workflowBundle'] {
  const codePath = join(PACKAGE_ROOT, 'dist/workflow-bundle.js');
  if (heartbeatMs === undefined) return { codePath };
  const code = readFileSync(codePath, 'utf8');
  const end = code.lastIndexOf('\n//# sourceMappingURL=');
  return { code: `${code.slice(0, end)}\nglobalThis.${LONG_HEARTBEAT_GLOBAL} = ${heartbeatMs};${code.slice(end)}` };
}

export function createWorker(
  { connection, namespace, codec }: TemporalConnection,
  engine: Engine,
  taskQueue: string,
  { heartbeatMs, ...tuning }: Partial<WorkerOptions> & { heartbeatMs?: number } = {},
): Promise<Worker> {
  const sinks: InjectedSinks<ViewSinks> = {
    view: { changed: { fn: ({ workflowId }, seq) => (engine.fleet ?? engine.loader).hint(workflowId, seq) } },
  };
  return Worker.create({
    connection,
    namespace,
    taskQueue,
    dataConverter: dataConverterWith(codec),
    sinks,
    activities: createActivities(engine),
    workflowBundle: workflowBundle(heartbeatMs),
    // After a crash, tasks on the dead worker's sticky queue move to the next worker after this long.
    stickyQueueScheduleToStartTimeout: '1s',
    maxConcurrentActivityTaskExecutions: 2000,
    maxCachedWorkflows: 2000,
    maxHeartbeatThrottleInterval: QUICK_HEARTBEAT_MS,
    ...tuning,
  });
}
