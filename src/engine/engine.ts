import type { Client } from '@temporalio/client';
import type { Notice } from '../domain/notices';
import type { SealedCodec } from './codec';
import type { Feed } from './feed';
import type { Pools } from './pools';
import type { View } from './view';
import type { ViewLoader } from './view-loader';
import type { Workflows } from './workflows';

/** A time during which the daemon or Temporal could not be reached. */
export interface Outage {
  source: 'daemon' | 'temporal';
  from: string;
  to?: string;
}

/** Where Temporal is, and who this host is there. */
export interface Cluster {
  address: string;
  namespace: string;
  host: string;
  key: Buffer;
}

/** This host's part in a fleet. */
export interface Membership {
  /** `loader.hint`, for every host. */
  hint(workflowId: string, seq: number): void;
  /** Tells the others of a change in config.yaml. */
  announce(): Promise<void>;
  farewell(): Promise<void>;
  /** With `flush` after one command and `catchUp` before the next, the second sees the first from any host. */
  flush(): Promise<unknown>;
  catchUp(): Promise<unknown>;
}

/** What activities, reactors and operations work with. */
export interface Engine {
  host: string;
  address: string;
  namespace: string;
  /** The queue for workflows that belong to no one host. */
  fleetQueue: string;
  /** Absent with the embedded server. */
  fleet?: Membership;
  client: Client;
  codec: SealedCodec;
  workflows: Workflows;
  view: View;
  loader: ViewLoader;
  pools: Pools;
  feed: Feed;
  /** Temporal's outages that this daemon has seen. */
  outages: Outage[];
  /** Sends a notice that follows from no record. The reactor `notify` provides it. */
  tell?(subject: string, notice: Notice): void;
  stopping: AbortSignal;
}

/** Background work that keeps the world in step with the view. It starts with a full view and ends at `stopping`. */
export type Reactor = (engine: Engine) => void;

export const FLEET_QUEUE = 'fleet';
export { hostQueue } from '../domain/host';

/** Repeats `work` until the engine stops. */
export function every(engine: Engine, ms: number, work: () => void): void {
  const timer = setInterval(work, ms);
  engine.stopping.addEventListener('abort', () => clearInterval(timer));
}
