import { FLEET, poolScopeOf } from '../../domain/pool/messages';
import { HOST_LOST } from '../../domain/pool/queue';
import { type FleetCommand, fleetCommands } from '../../home/fleet-locks';
import { log } from '../../system/log';
import { endMarkedProcesses, endProcesses } from '../../system/processes/marks';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';
import { keepGuard } from './guard-keeper';
import { fleetPools } from './peers';

/**
 * Records the commands that run under fleet-wide locks in a file, for the lock guard and the next daemon. Kills a
 * command whose lock was revoked anyway, for example because this host was forgotten.
 */
export const endLostCommands: Reactor = (engine) => {
  const { pools, view, host, stopping } = engine;
  const commands = new Map(fleetCommands.read());
  const ending = new Set<string>();
  const save = (): void => fleetCommands.write([...commands]);
  const updateGuard = keepGuard(engine, () => commands.size > 0);

  async function end(ticket: string, { pool, process }: FleetCommand): Promise<void> {
    // Confirm with the pool's workflow before killing: the local copy may be stale.
    if (!(await pools.apply(pool)).get(ticket)) {
      log(`ending process ${process.pid}: its lock ${pool} was lost while this host was silent`);
      await Promise.all([endMarkedProcesses(ticket), endProcesses([process])]);
      commands.delete(ticket);
      save();
    }
    ending.delete(ticket);
  }

  function checkPool(pool: string): void {
    const line = pools.line(pool);
    const before = [...commands.keys()].join();
    for (const { id, kind, process, host: holderHost } of line.holders.values())
      if (holderHost === host && kind === 'run' && process)
        commands.set(id, { since: Date.now(), ...commands.get(id), pool, process });
    for (const [ticket, command] of commands) {
      if (command.pool !== pool || line.get(ticket) || ending.has(ticket)) continue;
      if ((line.whyGone(ticket) ?? HOST_LOST) !== HOST_LOST) commands.delete(ticket);
      else {
        ending.add(ticket);
        void retryUntilDone(`end the command of ${ticket}`, stopping, () => end(ticket, command));
      }
    }
    if ([...commands.keys()].join() !== before) save();
    updateGuard();
  }

  view.on('pool', ({ id }) => poolScopeOf(id) === FLEET && checkPool(id));
  new Set([...fleetPools(engine), ...[...commands.values()].map(({ pool }) => pool)]).forEach(checkPool);
};
