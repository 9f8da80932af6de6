// A lease stays `active` through a reboot, and its stack does not.
import { uptime } from 'node:os';
import type { Lease } from '../../domain/lease';
import type { Engine } from '../../engine/engine';
import { tellLease } from '../../engine/leases';
import { inTurn } from '../in-turn';
import { runnerOf } from '../process/detached';
import { isAlive } from '../process/identity';
import { markedProcesses } from '../process/sweep';
import { runDir } from '../tasks/places';
import { labelOf, stackOf } from './places';
import { providers } from './providers';
import { ailmentOf, unhealthy } from './provision';

/** The leases from before this daemon's start that it has found healthy. */
const survivors = new Set<string>();

function isInUse({ pools, view, host }: Engine, { users, task }: Lease): boolean {
  const step = task && view.get('task', task)?.running;
  if (step && runnerOf(runDir(task, step.run))) return true;
  return users.some((user) => {
    const ticket = user.kind === 'run' ? pools.line(user.pool).get(user.ticket) : undefined;
    return ticket?.host === host && ticket.process !== undefined && isAlive(ticket.process);
  });
}

/** Whether an ailing stack is past recovery: the machine has restarted under it, or nothing of it runs. */
async function hasDied(lease: Lease): Promise<boolean> {
  if (Date.parse(lease.since) < Date.now() - uptime() * 1000) return true;
  if (markedProcesses(labelOf(lease.id)).length > 0) return false;
  try {
    return (await providers[lease.provider].look(stackOf(lease))).running.length === 0;
  } catch {
    // An engine that does not answer shows nothing.
    return false;
  }
}

/** Ends an active lease of this host whose stack has died while no daemon ran, so that the next claim rebuilds it. */
export function endIfDead(engine: Engine, id: string): Promise<void> {
  return inTurn(`examine ${id}`, async () => {
    const lease = engine.view.get('lease', id);
    if (lease?.state !== 'active' || lease.host !== engine.host || survivors.has(id)) return;
    if (Date.parse(lease.since) >= performance.timeOrigin || isInUse(engine, lease)) return;
    const ailment = await ailmentOf(lease);
    if (!ailment) survivors.add(id);
    else if (await hasDied(lease)) await tellLease(engine, id, 'cancel', { end: unhealthy(ailment) });
  });
}
