import type { Reactor } from './engine';
import { keepRecords } from './kept-records';
import { closeTerminated } from './reactors/close-terminated';
import { endDeadTaskStacks } from './reactors/dead-stacks';
import { breakDeadlocks } from './reactors/deadlocks';
import { keepOwnersAlive } from './reactors/heartbeats';
import { shedSpentRuns, tidyHistories } from './reactors/janitor';
import { keepAwake } from './reactors/keep-awake';
import { tendLeases } from './reactors/leases';
import { followTickets } from './reactors/liveness';
import { notify } from './reactors/notify';
import { startPollers } from './reactors/pollers';
import { withdrawQuestions } from './reactors/questions';
import { resync } from './reactors/resync';
import { rotateLogs } from './reactors/rotate-logs';
import { refuseOversized } from './reactors/shrunken-pools';
import { listStackPorts } from './reactors/stack-ports';
import { judgeWaits } from './reactors/waits';
import { wakeCappedTasks } from './reactors/wake-capped';
import { deliverWatches } from './reactors/watches';

export const reactors: Reactor[] = [
  // One a line.
  followTickets,
  refuseOversized,
  tendLeases,
  endDeadTaskStacks,
  listStackPorts,
  keepRecords,
  deliverWatches,
  wakeCappedTasks,
  closeTerminated,
  judgeWaits,
  breakDeadlocks,
  keepOwnersAlive,
  withdrawQuestions,
  startPollers,
  resync,
  tidyHistories,
  shedSpentRuns,
  notify,
  keepAwake,
  rotateLogs,
];
