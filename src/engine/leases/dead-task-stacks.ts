import { isUsedBy } from '../../domain/lease/lease';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';
import { endIfDead } from './dead';
import { openLeases } from './leases';

/** At start, ends tasks' leases whose stack died (as in a reboot): a task that has a stack does not claim it again. */
export const endDeadTaskStacks: Reactor = (engine) => {
  for (const { id } of openLeases(engine).filter((lease) => isUsedBy(lease, 'task')))
    void retryUntilDone(`examine the lease ${id}`, engine.stopping, () => endIfDead(engine, id));
};
