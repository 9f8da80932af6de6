import { wakeCappedTasks } from '../engine/accounts/wake-capped';
import { endDeadTaskStacks } from '../engine/leases/dead-task-stacks';
import { listStackPorts } from '../engine/leases/task-ports';
import { tendLeases } from '../engine/leases/tend';
import { notify } from '../engine/notify/notify';
import { startPollers } from '../engine/polling/start-pollers';
import { releaseDeadTickets } from '../engine/pools/liveness';
import { refuseOversized } from '../engine/pools/shrunken';
import { endPauses } from '../engine/quota/pause';
import type { Reactor } from '../engine/reactor';
import { endDeadAttachments } from '../engine/tasks/attachments';
import { closeTerminated } from '../engine/upkeep/close-terminated';
import { deleteContinuedRuns, tidyHistories } from '../engine/upkeep/janitor';
import { keepAwake } from '../engine/upkeep/keep-awake';
import { rotateLogs } from '../engine/upkeep/rotate-logs';
import { keepRecords } from '../engine/view/kept-records';
import { resync } from '../engine/view/resync';
import { deliverWatches } from '../engine/view/watches';
import { breakDeadlocks } from '../engine/waits/deadlocks/break';
import { evaluateWaits } from '../engine/waits/follow';
import { keepOwnersAlive } from '../engine/waits/heartbeats';
import { withdrawQuestions } from '../engine/waits/questions';
import { finishBatches } from '../service/tasks/batches';

export const reactors: Reactor[] = [
  // One per line.
  releaseDeadTickets,
  refuseOversized,
  tendLeases,
  endDeadTaskStacks,
  listStackPorts,
  keepRecords,
  deliverWatches,
  wakeCappedTasks,
  endPauses,
  closeTerminated,
  evaluateWaits,
  breakDeadlocks,
  keepOwnersAlive,
  withdrawQuestions,
  endDeadAttachments,
  startPollers,
  finishBatches,
  resync,
  tidyHistories,
  deleteContinuedRuns,
  notify,
  keepAwake,
  rotateLogs,
];
