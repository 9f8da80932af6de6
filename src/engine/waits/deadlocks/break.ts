import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { deadlockAmong } from '../../../domain/pool/refusals';
import { workflowIdOf } from '../../../domain/records';
import type { RequestSender } from '../../../domain/requests';
import type { TaskRequests } from '../../../domain/task/state';
import { iso } from '../../../domain/time';
import { WAIT, type WaitEvaluation } from '../../../domain/wait/wait';
import { log } from '../../../system/log';
import type { Engine } from '../../engine';
import type { Reactor } from '../../reactor';
import { whileNeeded } from '../../reactor';
import { type Deadlock, detectDeadlock, refusalOfWait } from './index';

const CHECK_DELAY_MS = 500;
/** Keep checking for this long after a start: waiters reconnect without changing the view. */
const RECONNECT_MS = 10_000;

async function breakDeadlock(engine: Engine, deadlock: Deadlock): Promise<void> {
  const { pools, workflows, view, stopping } = engine;
  const { victim, members } = deadlock;
  const why = deadlockAmong(members);
  log(`breaking up a deadlock: ${members.join('; ')}`);
  if ('ticket' in victim) await pools.apply(victim.pool, { do: 'leave', id: victim.ticket, why });
  else if ('wait' in victim) {
    const { matched, since: cursor } = view.find('wait', victim.wait).value;
    const ending = { state: 'failed', failure: refusalOfWait(deadlock), at: iso(), cursor } as const;
    await workflows.signalPaced(
      workflowIdOf('wait', victim.wait),
      WAIT.judged,
      { matched, ending } satisfies WaitEvaluation,
      stopping,
    );
  } else {
    const reason = `This task cannot start: ${why}. Close one of these tasks, or settle its issue, then resume.`;
    const park: TaskRequests['park'] & RequestSender = {
      now: false,
      reason,
      cause: 'deadlock',
      request: randomUUID(),
      by: 'layby',
    };
    await workflows.request('task', victim.task, 'park', park, stopping);
  }
}

/** Refuses the latest member of each deadlock, one at a time. */
export const breakDeadlocks: Reactor = (engine) => {
  const settledAt = Date.now() + RECONNECT_MS;
  let suspected: Deadlock | undefined;
  let busy = false;

  async function confirm(deadlock: Deadlock): Promise<void> {
    await engine.fleet?.catchUp();
    if (isDeepStrictEqual(detectDeadlock(engine), deadlock)) await breakDeadlock(engine, deadlock);
  }

  whileNeeded(engine, '*', CHECK_DELAY_MS, () => {
    if (busy) return true;
    // Records reach the view one by one, so a cycle counts only if two checks in a row find it.
    const [before, found] = [suspected, detectDeadlock(engine)];
    suspected = found;
    if (found && isDeepStrictEqual(found, before)) {
      [busy, suspected] = [true, undefined];
      void confirm(found)
        .catch((error) => engine.stopping.aborted || log('could not break up a deadlock', error))
        .then(() => {
          busy = false;
        });
    }
    return found !== undefined || Date.now() < settledAt;
  });
};
