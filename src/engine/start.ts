import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type InjectedSinks, NativeConnection, Worker, type WorkerOptions } from '@temporalio/worker';
import { createActivities } from '../activities';
import { LaybyError, messageOf } from '../domain/errors';
import { PACKAGE_ROOT } from '../home/paths';
import type { ViewSinks } from '../workflows/kit/publisher';
import { type Cluster, type Engine, hostQueue, type Outage } from './engine';
import { FEED_TOPIC, Feed } from './feed';
import { dataConverterWith, installRuntime, type Link, linkOver } from './link';
import { makeOwnNamespace } from './own-namespace';
import { PoolScopes } from './pool-scopes';
import { Pools } from './pools';
import { reactors } from './reactors';
import { View } from './view';
import { ViewLoader } from './view-loader';
import { Workflows } from './workflows';

export interface RunningEngine {
  engine: Engine;
  /** Rejects if the worker fails. */
  running: Promise<void>;
  stop(): void;
}

/** The server may have died since it was started, and is then about to be back. */
async function connectTo(address: string): Promise<NativeConnection> {
  for (const deadline = Date.now() + 20_000; ; await sleep(100)) {
    try {
      return await NativeConnection.connect({ address });
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Connects to the home's own server, runs the one worker, fills the view and starts the reactors. */
export async function startEngine(
  { address, namespace, host, key }: Cluster,
  outages: Outage[],
): Promise<RunningEngine> {
  installRuntime();
  const link = linkOver(await connectTo(address), address, namespace, key);
  await makeOwnNamespace(link);
  const { engine, stop } = assemble(link, host, hostQueue(host));
  engine.outages = outages;
  const running = runWorker(await createWorker(link, engine, hostQueue(host)));
  await Promise.race([running, engine.loader.load()]);
  // The listing lags, and a wait that took the feed for empty would match old messages.
  await engine.loader.read(FEED_TOPIC);
  for (const reactor of reactors) reactor(engine);
  return { engine, running, stop };
}

/** An engine with an empty view and no worker. */
export function assemble(link: Link, host: string, fleetQueue: string): Omit<RunningEngine, 'running'> {
  const { address, namespace, client, codec } = link;
  const stopper = new AbortController();
  const stopping = stopper.signal;
  setMaxListeners(0, stopping);
  const view = new View();
  const workflows = new Workflows(client, hostQueue(host), view);
  const pools = new Pools(new PoolScopes(host, fleetQueue, view), workflows, view);
  const loader = new ViewLoader(client, view, pools, stopping);
  const feed = new Feed(workflows, view, fleetQueue);
  const parts = { client, codec, workflows, view, loader, pools, feed, stopping };
  return { engine: { host, address, namespace, fleetQueue, outages: [], ...parts }, stop: () => stopper.abort() };
}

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

export function createWorker(
  { connection, namespace, codec }: Link,
  engine: Engine,
  taskQueue: string,
  tuning: Partial<WorkerOptions> = {},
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
    workflowBundle: { codePath: join(PACKAGE_ROOT, 'dist/workflow-bundle.js') },
    // After a crash, work meant for the dead worker's cache goes to the next worker this soon.
    stickyQueueScheduleToStartTimeout: '1s',
    maxConcurrentActivityTaskExecutions: 2000,
    maxCachedWorkflows: 2000,
    maxHeartbeatThrottleInterval: '2s',
    ...tuning,
  });
}
