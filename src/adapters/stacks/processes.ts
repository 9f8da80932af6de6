import { leaseFile, leaseLabel } from '../../home/lease-files';
import { startedFrom } from '../../system/processes/detached';
import type { Selector } from '../../system/processes/family';
import { marked } from '../../system/processes/marks';

/** Selects the processes of a lease's stack: whatever `up` started, and whatever has the lease's mark. */
export const ofStack =
  (id: string): Selector =>
  (all) => [...marked(leaseLabel(id))(all), ...startedFrom(leaseFile(id, 'up'))(all)];
