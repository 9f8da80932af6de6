// How the hosts of a fleet tell each other what to read.
import type { PoolStep } from '../pool/messages';

/** Both the workflow's id and its queue. */
export const RELAY_ID = 'relay/fleet';
export const RELAY_SIGNAL = 'news';

export interface RelayBatch {
  from: string;
  /** Workflows that have made a numbered change. */
  hints: [workflowId: string, seq: number][];
  /** Stored steps of pools, which spare each reader a query. */
  steps: [poolId: string, step: PoolStep][];
}
