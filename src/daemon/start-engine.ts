import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { NativeConnection } from '@temporalio/worker';
import type { Outage } from '../domain/caller';
import { hostQueue } from '../domain/fleet/host';
import type { Cluster, Engine } from '../engine/engine';
import { Pools } from '../engine/pools/pools';
import { PoolScopes } from '../engine/pools/scopes';
import { installRuntime, type TemporalConnection, wrapConnection } from '../engine/temporal/connection';
import { WorkflowClient } from '../engine/temporal/workflow-client';
import { ViewLoader } from '../engine/view/loader';
import { View } from '../engine/view/view';
import { FEED_TOPIC, Feed } from '../engine/waits/feed';
import { reactors } from './reactors';
import { ensureEmbeddedNamespace } from './server/namespace';
import { createWorker, runWorker } from './worker';

export interface RunningEngine {
  engine: Engine;
  /** Rejects if the worker fails. */
  running: Promise<void>;
  stop(): void;
}

/** Retries, because the server may have died since it was started and be restarting. */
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
  const link = wrapConnection(await connectTo(address), address, namespace, key);
  await ensureEmbeddedNamespace(link);
  const { engine, stop } = createEngine(link, host, hostQueue(host));
  engine.outages = outages;
  const running = runWorker(await createWorker(link, engine, hostQueue(host)));
  await Promise.race([running, engine.loader.load()]);
  // The workflow listing lags, and a wait that saw the feed as empty would match old messages.
  await engine.loader.read(FEED_TOPIC);
  for (const reactor of reactors) reactor(engine);
  return { engine, running, stop };
}

/** An engine with an empty view and no worker. */
export function createEngine(
  link: TemporalConnection,
  host: string,
  fleetQueue: string,
): Omit<RunningEngine, 'running'> {
  const { address, namespace, client, codec } = link;
  const abortController = new AbortController();
  const stopping = abortController.signal;
  setMaxListeners(0, stopping);
  const view = new View();
  const workflows = new WorkflowClient(client, hostQueue(host), view);
  const pools = new Pools(new PoolScopes(host, fleetQueue, view), workflows, view);
  const loader = new ViewLoader(client, view, pools, stopping);
  const feed = new Feed(workflows, view, fleetQueue);
  const parts = { client, codec, workflows, view, loader, pools, feed, stopping };
  return {
    engine: { host, address, namespace, fleetQueue, outages: [], ...parts },
    stop: () => abortController.abort(),
  };
}
