import { endIfDead } from '../../activities/stacks/dead';
import { isUsedBy } from '../../domain/lease';
import type { Reactor } from '../engine';
import { openLeases } from '../leases';
import { persist } from '../temporal-errors';

/** A task that has its stack does not ask for it again, so after a reboot it has to be told. */
export const endDeadTaskStacks: Reactor = (engine) => {
  for (const { id } of openLeases(engine).filter((lease) => isUsedBy(lease, 'task')))
    void persist(`examine the lease ${id}`, engine.stopping, () => endIfDead(engine, id));
};
