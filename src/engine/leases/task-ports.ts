import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { portsDir } from '../../home/task-files';
import { writeUnsynced } from '../../system/files';
import { log } from '../../system/log';
import type { Reactor } from '../reactor';

/** Writes the ports of each task's leases to files, from which the agent's sandbox reads which ones to allow. */
export const listStackPorts: Reactor = ({ view, host }) => {
  function update({ id }: { id: string }): void {
    const lease = view.get('lease', id);
    if (!lease?.task || lease.host !== host) return;
    const file = join(portsDir(lease.task), id);
    try {
      if (lease.state === 'reaped') rmSync(file, { recursive: true, force: true });
      else writeUnsynced(file, `${Object.values(lease.ports).join(' ')}\n`);
    } catch (error) {
      log(`could not list the ports of the lease ${id}`, error);
    }
  }

  view.on('lease', update);
  view.entries('lease').forEach(update);
};
