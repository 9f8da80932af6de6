import type { Lease } from '../../domain/lease';
import type { Engine } from '../../engine/engine';
import { pickPorts } from './ports';
import { bringUp, checkStack } from './provision';
import { forgetStack, tearDown } from './teardown';

const plain = { bringUp, checkStack, tearDown, forgetStack };

export type StackActivities = typeof plain & {
  pickPorts(lease: Lease): Promise<Lease['ports']>;
  /** Wakes a held place for nobody in particular. */
  resumePlace(lease: Lease): Promise<void>;
};

export const stackActivities = (engine: Engine): StackActivities => ({
  ...plain,
  pickPorts: (lease) => pickPorts(engine.view, lease),
  async resumePlace(lease) {
    const { id } = lease;
    await engine.pools.apply(lease.pool_id, { do: 'amend', id, unset: ['waiter', 'within'] }, { do: 'resume', id });
  },
});
