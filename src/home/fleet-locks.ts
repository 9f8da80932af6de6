// Files in which the daemon, the lock guard and `lock run` share the state of commands under fleet-wide locks.
// None of it means anything after a reboot.
import type { ProcessId } from '../domain/process';
import { readOrDiscard, writeUnsynced } from '../system/files';
import { inHome } from '../system/paths';

export interface FleetCommand {
  pool: string;
  process: ProcessId;
  /** When the daemon learnt of its grant. */
  since?: number;
}

/** When commands get SIGTERM and SIGKILL, by this host's clock, unless another heartbeat reaches the cluster. */
export interface Cutoff {
  endAt: number;
  killAt: number;
}

interface StateFile<T> {
  read(): T | undefined;
  write(value: T): void;
}

const stateFile = <T>(name: string): StateFile<T> => ({
  read: () => readOrDiscard<T>(inHome(name)),
  write: (value) => writeUnsynced(inHome(name), JSON.stringify(value)),
});

export const fleetCommands: StateFile<[ticket: string, FleetCommand][]> = stateFile('fleet-commands.json');
export const cutoff: StateFile<Cutoff> = stateFile('fleet-cutoff.json');
/** The tickets of the commands that the guard has ended last. */
export const cutOffTickets: StateFile<string[]> = stateFile('fleet-cut-off-tickets.json');
