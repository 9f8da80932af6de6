// What the daemon, the lock guard and `lock run` tell each other of commands under fleet-wide locks.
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

/** By this host's clock: when the commands must be asked to end, and be killed, unless the cluster hears from it. */
export interface Cutoff {
  endAt: number;
  killAt: number;
}

interface Note<T> {
  read(): T | undefined;
  write(value: T): void;
}

const note = <T>(name: string): Note<T> => ({
  read: () => readOrDiscard<T>(inHome(name)),
  write: (value) => writeUnsynced(inHome(name), JSON.stringify(value)),
});

export const fleetCommands: Note<[ticket: string, FleetCommand][]> = note('fleet-commands.json');
export const cutoff: Note<Cutoff> = note('fleet-cutoff.json');
/** The tickets of the commands that the guard has ended last. */
export const cutOffTickets: Note<string[]> = note('fleet-cut-off-tickets.json');
