import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { isEnding, type Lease, type LeaseEnd } from '../../domain/lease/lease';
import { poolScopeOf } from '../../domain/pool/messages';
import { isFinished } from '../../domain/task/task';
import { leaseFile } from '../../home/lease-files';
import { log } from '../../system/log';
import { endMarkedProcesses, endProcesses } from '../../system/processes/marks';
import type { Engine } from '../engine';
import { isSilent } from '../fleet/hosts';
import type { Reactor } from '../reactor';
import { whileNeeded } from '../reactor';
import { leasesToPreemptFor, openLeases, signalLease } from './leases';

const CHECK_INTERVAL_MS = 1000;

type LeaseJob = () => Promise<unknown>;

function orphanedEnd({ view }: Engine, { dir, task: id }: Lease): LeaseEnd | undefined {
  const task = id === undefined ? undefined : view.get('task', id);
  if (task && isFinished(task)) return { cause: 'task_ended', reason: 'its task ended' };
  return existsSync(dir) ? undefined : { cause: 'worktree_gone', reason: `${dir} is gone` };
}

/** The job that sends a lease of this host the signal that it needs, if any. */
function pendingJobFor(engine: Engine, lease: Lease): LeaseJob | undefined {
  const { pools } = engine;
  if (lease.host !== engine.host || isEnding(lease)) return undefined;
  const end = orphanedEnd(engine, lease);
  if (end) return () => signalLease(engine, lease.id, 'cancel', { end });
  if (lease.state === 'idle' && leasesToPreemptFor(engine, lease).some(({ id }) => id === lease.id))
    return () => signalLease(engine, lease.id, 'preempt', {});
  for (const user of lease.users) {
    if (user.kind !== 'run' || pools.line(user.pool).get(user.ticket)) continue;
    // Only the command's own host knows whether it still runs.
    if (isSilent(engine, poolScopeOf(user.pool))) continue;
    return async () => {
      // The copy of the pool may be behind, just after a start.
      if (!(await pools.apply(user.pool)).get(user.ticket)) await signalLease(engine, lease.id, 'release', { user });
    };
  }
  return undefined;
}

/** Ends the commands on this host that were running against a lease when it ended. */
async function endCommands({ pools, host }: Engine, { users }: Lease): Promise<void> {
  for (const user of users) {
    const ticket = user.kind === 'run' ? pools.line(user.pool).get(user.ticket) : undefined;
    if (ticket?.host === host)
      await Promise.all([endMarkedProcesses(ticket.id), endProcesses(ticket.process ? [ticket.process] : [])]);
  }
}

/** Signals leases about waiters, ended commands and tasks, and missing worktrees. */
export const tendLeases: Reactor = (engine) => {
  const { view, stopping } = engine;
  const busy = new Set<string>();
  const run = (key: string, job: LeaseJob | undefined): void => {
    if (!job || busy.has(key)) return;
    busy.add(key);
    void job()
      .catch((error) => stopping.aborted || log(`could not look after the lease ${key}`, error))
      .finally(() => busy.delete(key));
  };

  const open = new Set(openLeases(engine).map(({ id }) => id));
  const checkLease = (id: string): void => {
    const entry = view.entry('lease', id);
    if (entry?.open && !isEnding(entry.value)) {
      open.add(id);
      run(id, pendingJobFor(engine, entry.value));
    } else {
      open.delete(id);
      // Its logs are deleted once its history is.
      if (!entry) run(id, () => rm(leaseFile(id), { recursive: true, force: true }));
      if (entry?.value.users.length) run(`${id}, which has ended`, () => endCommands(engine, entry.value));
    }
  };
  const checkIdleLeases = (): void => {
    for (const id of open) if (view.get('lease', id)?.state === 'idle') checkLease(id);
  };

  for (const { id } of view.entries('lease')) checkLease(id);
  view.on('lease', ({ id }) => checkLease(id));
  view.on('pool', checkIdleLeases);
  whileNeeded(engine, 'lease', CHECK_INTERVAL_MS, () => {
    open.forEach(checkLease);
    return open.size > 0;
  });
};
