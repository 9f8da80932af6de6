import { endProcesses, sweep } from '../../activities/process/sweep';
import { FLEET, poolScopeOf } from '../../domain/pool-messages';
import type { ProcessId } from '../../domain/process';
import { HOST_LOST } from '../../domain/queue';
import { readOrDiscard, writeUnsynced } from '../../home/files';
import { inHome } from '../../home/paths';
import type { Reactor } from '../engine';
import { log } from '../log';
import { persist } from '../temporal-errors';
import { fleetPools } from './peers';

interface Command {
  pool: string;
  process: ProcessId;
}

/**
 * Ends a command whose fleet-wide lock ran out while this host was silent. The pool has forgotten its process by
 * then, so the running commands are noted in a file, which outlasts the daemon.
 */
export const endLostCommands: Reactor = (engine) => {
  const { pools, view, host, stopping } = engine;
  const file = inHome('fleet-commands.json');
  const commands = new Map(readOrDiscard<[string, Command][]>(file));
  const ending = new Set<string>();
  const save = (): void => writeUnsynced(file, JSON.stringify([...commands]));

  async function end(ticket: string, { pool, process }: Command): Promise<void> {
    // Only the pool's own word is reason to kill.
    if (!(await pools.apply(pool)).get(ticket)) {
      log(`ending process ${process.pid}: its lock ${pool} was lost while this host was silent`);
      await Promise.all([sweep(ticket), endProcesses([process])]);
      commands.delete(ticket);
      save();
    }
    ending.delete(ticket);
  }

  function look(pool: string): void {
    const line = pools.line(pool);
    const before = [...commands.keys()].join();
    for (const { id, kind, process, host: where } of line.holders.values())
      if (where === host && kind === 'run' && process) commands.set(id, { pool, process });
    for (const [ticket, command] of commands) {
      if (command.pool !== pool || line.get(ticket) || ending.has(ticket)) continue;
      if ((line.whyGone(ticket) ?? HOST_LOST) !== HOST_LOST) commands.delete(ticket);
      else {
        ending.add(ticket);
        void persist(`end the command of ${ticket}`, stopping, () => end(ticket, command));
      }
    }
    if ([...commands.keys()].join() !== before) save();
  }

  view.on('pool', ({ id }) => poolScopeOf(id) === FLEET && look(id));
  new Set([...fleetPools(engine), ...[...commands.values()].map(({ pool }) => pool)]).forEach(look);
};
