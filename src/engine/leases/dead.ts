// A lease stays `active` across a reboot, but its stack is gone.
import { uptime } from 'node:os';
import { ofStack } from '../../adapters/stacks/processes';
import { providers } from '../../adapters/stacks/providers';
import type { Lease } from '../../domain/lease/lease';
import { runDir } from '../../home/task-files';
import { inTurn } from '../../system/in-turn';
import { liveWrapperOf } from '../../system/processes/detached';
import { findProcesses } from '../../system/processes/family';
import { isAlive } from '../../system/processes/identity';
import type { Engine } from '../engine';
import { stackOf } from './connection';
import { signalLease } from './leases';
import { healthProblem, unhealthyEnd } from './provision';

/** The leases from before this daemon's start that it has found healthy. */
const foundHealthy = new Set<string>();

function isInUse({ pools, view, host }: Engine, { users, task }: Lease): boolean {
  const step = task && view.get('task', task)?.running;
  if (step && liveWrapperOf(runDir(task, step.run))) return true;
  return users.some((user) => {
    const ticket = user.kind === 'run' ? pools.line(user.pool).get(user.ticket) : undefined;
    return ticket?.host === host && ticket.process !== undefined && isAlive(ticket.process);
  });
}

/** Whether an unhealthy stack cannot recover: the machine has rebooted since, or no part of it is running. */
async function hasDied(lease: Lease): Promise<boolean> {
  if (Date.parse(lease.since) < Date.now() - uptime() * 1000) return true;
  if (findProcesses(ofStack(lease.id)).length > 0) return false;
  try {
    return (await providers[lease.provider].status(stackOf(lease))).running.length === 0;
  } catch {
    // A container engine that does not answer is no proof that the stack died.
    return false;
  }
}

/**
 * Ends an active lease of this host whose stack has died while no daemon ran, so that the next claim rebuilds it. One that
 * `justCameUp` has no command yet.
 */
export function endIfDead(engine: Engine, id: string, justCameUp = false): Promise<void> {
  return inTurn(`examine ${id}`, async () => {
    const lease = engine.view.get('lease', id);
    if (lease?.state !== 'active' || lease.host !== engine.host || foundHealthy.has(id)) return;
    // Not `since`: a stack that was found ready just before a reboot becomes active only after it.
    if (Date.parse(lease.created_at) >= performance.timeOrigin || (!justCameUp && isInUse(engine, lease))) return;
    const problem = await healthProblem(lease);
    if (!problem) foundHealthy.add(id);
    else if (await hasDied(lease)) await signalLease(engine, id, 'cancel', { end: unhealthyEnd(problem) });
  });
}
