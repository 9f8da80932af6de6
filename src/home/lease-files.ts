import { readOrDiscard } from '../system/files';
import { inHome } from '../system/paths';
import { stdoutOf } from '../system/processes/detached';

export const leaseFile = (id: string, ...parts: string[]): string => inHome('stacks', id, ...parts);
export const definitionFile = (id: string): string => leaseFile(id, 'definition.json');
/** The limits of a task's stack, if its scripts are confined. */
export const confinementFile = (id: string): string => leaseFile(id, 'confinement.json');
/** The variables that the provider reported once the stack was up. */
export const providerEnvFile = (id: string): string => leaseFile(id, 'learnt.json');
/** The parts that ran when the stack came up. */
export const runningPartsFile = (id: string): string => leaseFile(id, 'parts.json');
/** The files of a stack that another host placed here. */
export const unpackedDir = (id: string): string => leaseFile(id, 'files');
/** The connection of a stack that runs on another host. */
export const remoteConnectionFile = (id: string): string => leaseFile(id, 'afar.json');
export const dataDir = (id: string): string => leaseFile(id, 'data');
export const upLog = (id: string): string => stdoutOf(leaseFile(id, 'up'));
/** Names the lease's saved environment, and marks its processes. */
export const leaseLabel = (id: string): string => `lease-${id}`;

/** A slot's latest lease, and the ports that it gets each time. */
export interface SlotInfo {
  /** Null once its lease was abandoned on a silent host. */
  lease?: string | null;
  ports: Record<string, number>;
}

export const slotFile = (key: string): string => inHome('slots', `${key}.json`);
export const readSlot = (key: string): SlotInfo => readOrDiscard(slotFile(key)) ?? { ports: {} };
