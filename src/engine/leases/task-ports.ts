import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { portsDir } from '../../home/task-files';
import { writeUnsynced } from '../../system/files';
import { log } from '../../system/log';
import type { Reactor } from '../reactor';

/** Keeps the ports of each task's leases in files, where its agent's sandbox finds out which to let through. */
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
