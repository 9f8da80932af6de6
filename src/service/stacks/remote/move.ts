import { existsSync, readdirSync, statSync } from 'node:fs';
import { LaybyError } from '../../../domain/errors';
import { ANY_HOST } from '../../../domain/fleet/host';
import { isEnding, type Lease } from '../../../domain/lease/lease';
import { DAY } from '../../../domain/time';
import type { Engine } from '../../../engine/engine';
import { isSilent } from '../../../engine/fleet/hosts';
import { definitionOf } from '../../../engine/leases/connection';
import { openLeases, signalLease } from '../../../engine/leases/leases';
import { removeLeaseFiles } from '../../../engine/leases/teardown';
import type { Reactor } from '../../../engine/reactor';
import { every } from '../../../engine/reactor';
import { loadEnv } from '../../../home/environments';
import { definitionFile, leaseFile, leaseLabel, remoteConnectionFile } from '../../../home/lease-files';
import { unlessMissing } from '../../../system/files';
import { log } from '../../../system/log';
import { hostsWithRoom } from './room';
import { isAwaited, restartOn } from './stranded';
import { sendStackTo } from './transfer';

const CHECK_INTERVAL_MS = 2000;

/** Moves a `--host any` lease to the line of a host that has room, keeping its original join time. */
async function moveToHostWithRoom(engine: Engine, lease: Lease, refused: Set<string>): Promise<void> {
  const { id, worktree } = lease;
  const ticket = engine.pools.line(lease.pool_id).get(id);
  // A silent host may never have queued the lease, and cannot record that a held place was resumed.
  const stranded = isSilent(engine, lease.host);
  const isWaiting = stranded
    ? ticket?.standing.state !== 'held' || isAwaited(lease)
    : ticket?.standing.state === 'waiting';
  if (!isWaiting) return;
  const candidates = hostsWithRoom(engine, { ...lease, since: ticket?.rank ?? Date.parse(lease.created_at) });
  const host = candidates.find((name) => !refused.has(`${id} ${name}`));
  if (!host || candidates.includes(lease.host)) return;
  try {
    const source = { definition: definitionOf(id), dir: worktree, env: loadEnv(leaseLabel(id)) };
    const dir =
      host === engine.host ? worktree : await sendStackTo({ engine, signal: engine.stopping }, host, id, source);
    const pool_id = engine.pools.idOf(lease.pool, host);
    if (ticket && !stranded) {
      const { priority, since, holdMs } = ticket;
      await signalLease(engine, id, 'move', { host, dir, pool_id, joining: { priority, since, holdMs } });
    } else if (!(await restartOn(engine, id, { host, dir }))) return;
    // Wait until it has joined, so that the next lease sees this capacity as taken.
    const joined = (): true | undefined =>
      engine.view.get('lease', id)?.state !== 'queued' || Boolean(engine.pools.line(pool_id).get(id)) || undefined;
    await engine.view.until(['lease', 'pool'], joined, { signal: engine.stopping, deadline: Date.now() + 10_000 });
  } catch (error) {
    if (error instanceof LaybyError && error.kind !== 'unreachable') refused.add(`${id} ${host}`);
    throw error;
  }
}

/** Monitors the leases that this host requested and that run on another host, or may move to one. */
export const tendRemoteLeases: Reactor = (engine) => {
  const { view, host, stopping } = engine;
  const refused = new Set<string>();
  let [busy, again] = [false, false];

  async function checkLeases(): Promise<void> {
    for (const lease of openLeases(engine)) {
      if (lease.origin !== host || isEnding(lease)) continue;
      const logFailure = (error: unknown): unknown =>
        stopping.aborted || log(`could not look after the lease ${lease.id}`, error);
      if (lease.host !== host && !existsSync(lease.worktree)) {
        const end = { cause: 'worktree_gone', reason: `${lease.worktree} is gone` } as const;
        if (!isSilent(engine, lease.host)) await signalLease(engine, lease.id, 'cancel', { end }).catch(logFailure);
      } else if (lease.placement === ANY_HOST && lease.state === 'queued')
        await moveToHostWithRoom(engine, lease, refused).catch(logFailure);
    }
  }

  async function scheduleCheck(): Promise<void> {
    again = true;
    if (busy) return;
    for (busy = true; again && !stopping.aborted; await checkLeases()) again = false;
    busy = false;
  }

  // Removes the local files of a lease that ended on another host, or that was never created.
  const removeStaleFiles = ({ id }: { id: string }): void => {
    const lease = view.get('lease', id);
    const file = [definitionFile(id), remoteConnectionFile(id)].find(existsSync);
    if (!file || lease?.host === host) return;
    if (lease ? isEnding(lease) : statSync(file).mtimeMs < Date.now() - DAY) void removeLeaseFiles({ id });
  };

  for (const topic of ['lease', 'pool', 'host']) view.on(topic, () => void scheduleCheck());
  every(engine, CHECK_INTERVAL_MS, () => void scheduleCheck());
  view.on('lease', removeStaleFiles);
  for (const id of unlessMissing(() => readdirSync(leaseFile(''))) ?? []) removeStaleFiles({ id });
};
