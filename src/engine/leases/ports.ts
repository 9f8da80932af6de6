import { providers } from '../../adapters/stacks/providers';
import { LaybyError } from '../../domain/errors';
import type { Lease } from '../../domain/lease/lease';
import { readSlot, slotFile } from '../../home/lease-files';
import { writeJson } from '../../system/files';
import { shortHash } from '../../system/hash';
import { inTurn } from '../../system/in-turn';
import { isPortInUse } from '../../system/ports';
import type { View } from '../view/view';
import { definitionOf } from './connection';

// Below the ports that Linux and macOS hand to outgoing connections, and above the usual development ports.
const [FIRST_PORT, PORTS] = [20_000, 12_000];

async function firstFree(from: number, reserved: Set<number>): Promise<number> {
  for (let step = 0; step < PORTS; step++) {
    const port = FIRST_PORT + ((from - FIRST_PORT + step) % PORTS);
    if (!reserved.has(port) && !(await isPortInUse(port))) return port;
  }
  throw new LaybyError('lease_failed', `no port from ${FIRST_PORT} to ${FIRST_PORT + PORTS - 1} is free`);
}

/** Assigns each port variable the port that this slot had before, unless something else has it now. */
export const pickPorts = (view: View, { id, slot_key, provider, host }: Lease): Promise<Lease['ports']> =>
  inTurn('ports', async () => {
    const others = view.list('lease').filter((lease) => lease.host === host && lease.state !== 'reaped');
    const keys = others.map((lease) => lease.slot_key).filter((key) => key !== slot_key);
    const reserved = new Set(keys.flatMap((key) => Object.values(readSlot(key).ports)));
    const previous = new Map(Object.entries(readSlot(slot_key).ports));
    const ports = new Map<string, number>();
    for (const name of new Set([...definitionOf(id).ports, ...providers[provider].ports])) {
      const hashOffset = Number.parseInt(shortHash(`${slot_key} ${name}`), 16) % PORTS;
      const port = await firstFree(previous.get(name) ?? FIRST_PORT + hashOffset, reserved);
      reserved.add(port);
      ports.set(name, port);
    }
    writeJson(slotFile(slot_key), { ...readSlot(slot_key), ports: Object.fromEntries(ports) });
    return Object.fromEntries(ports);
  });
