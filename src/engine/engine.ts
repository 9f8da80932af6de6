import type { Client } from '@temporalio/client';
import type { Outage } from '../domain/caller';
import type { Notice } from '../domain/notices';
import type { Pools } from './pools/pools';
import type { SealedCodec } from './temporal/codec';
import type { WorkflowClient } from './temporal/workflow-client';
import type { ViewLoader } from './view/loader';
import type { View } from './view/view';
import type { Feed } from './waits/feed';

/** Temporal's address and namespace, with this host's name and payload key. */
export interface Cluster {
  address: string;
  namespace: string;
  host: string;
  key: Buffer;
}

/** This host's part in a fleet. */
export interface FleetMembership {
  /** Calls `loader.hint` on every host. */
  hint(workflowId: string, seq: number): void;
  /** Announces a change in config.yaml to the other hosts. */
  announce(): Promise<void>;
  sendLastHeartbeat(): Promise<void>;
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
  fleet?: FleetMembership;
  client: Client;
  codec: SealedCodec;
  workflows: WorkflowClient;
  view: View;
  loader: ViewLoader;
  pools: Pools;
  feed: Feed;
  /** Temporal's outages that this daemon has seen. */
  outages: Outage[];
  /** Sends a notice that is not derived from a record. Set by the reactor `notify`. */
  sendNotice?(subject: string, notice: Notice): void;
  stopping: AbortSignal;
}

export const FLEET_QUEUE = 'fleet';
