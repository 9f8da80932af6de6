import { DAY } from '../time';
import type { PoolChange, PoolCommand, PoolSettings, PoolSnapshot } from './ticket';

export const APPLY_UPDATE = 'apply';
export const SINCE_QUERY = 'since';
/** How long an empty pool's workflow lasts after its last step. */
export const EMPTY_POOL_MS = DAY;

export interface PoolBatch {
  commands: PoolCommand[];
  /** Absent when the sender's settings do not apply to this pool. */
  settings?: PoolSettings;
}

/** One numbered step of a pool: the changes that take a copy from `from` to `seq`. */
export interface PoolStep {
  from: number;
  seq: number;
  settings: PoolSettings;
  changes: PoolChange[];
}

/** The whole pool: a new run's input, and the answer to a copy that is too far behind. */
export interface PoolState {
  seq: number;
  snapshot: PoolSnapshot;
}

/** The scope of a pool that all hosts share. */
export const FLEET = 'fleet';

/** A pool's id is `scope/name`. */
export const poolNameOf = (poolId: string): string => poolId.slice(poolId.indexOf('/') + 1);
export const poolScopeOf = (poolId: string): string => poolId.slice(0, poolId.indexOf('/'));
