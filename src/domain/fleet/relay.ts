// The relay, through which the hosts of a fleet notify each other of changes.
import type { PoolStep } from '../pool/messages';

/** Both the workflow's id and its queue. */
export const RELAY_ID = 'relay/fleet';
export const RELAY_SIGNAL = 'news';

export interface RelayBatch {
  from: string;
  /** The workflows that changed, each with its new sequence number. */
  hints: [workflowId: string, seq: number][];
  /** Stored steps of pools, which save each reader a query. */
  steps: [poolId: string, step: PoolStep][];
}
