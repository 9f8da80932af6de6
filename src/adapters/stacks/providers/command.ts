import { acceptsConnections } from '../../../system/ports';
import { findProcesses } from '../../../system/processes/family';
import { ofStack } from '../processes';
import type { Provider } from '../provider';

const shell = (script: string): string[] => ['/bin/sh', '-c', script];

/** The user's own `up` and `down`. */
export const command: Provider = {
  ports: [],
  files: () => [],
  up: async ({ definition }) => shell(definition.up ?? ''),
  down: async ({ definition }) => (definition.down ? shell(definition.down) : undefined),

  async status({ lease, definition }) {
    // If there is a `ready` command, it alone decides.
    if (definition.ready) return { running: [] };
    const running = findProcesses(ofStack(lease.id)).length > 0 ? ['its processes'] : [];
    for (const [name, port] of Object.entries(lease.ports))
      if (await acceptsConnections(port)) running.push(`the port ${name}`);
    return { running };
  },
};
