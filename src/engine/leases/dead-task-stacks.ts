import { isUsedBy } from '../../domain/lease/lease';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';
import { endIfDead } from './dead';
import { openLeases } from './leases';

/** A task that has its stack does not ask for it again, so after a reboot it has to be told. */
export const endDeadTaskStacks: Reactor = (engine) => {
  for (const { id } of openLeases(engine).filter((lease) => isUsedBy(lease, 'task')))
    void retryUntilDone(`examine the lease ${id}`, engine.stopping, () => endIfDead(engine, id));
};
