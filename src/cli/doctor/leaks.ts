// A saved environment exists only while its task or lease is open, so ended ones can be found without the daemon.
import { existsSync, readdirSync } from 'node:fs';
import { call } from '../../client/call';
import { SERVER_MARK } from '../../daemon/server/embedded-server';
import { liveDaemon } from '../../home/daemon-lock';
import { hasEnv } from '../../home/environments';
import { definitionFile, leaseLabel } from '../../home/lease-files';
import { taskEnvName } from '../../home/task-files';
import { unlessMissing } from '../../system/files';
import { inHome } from '../../system/paths';
import { endProcesses, markedProcesses } from '../../system/processes/marks';
import { type DoctorCheck, ok, warn } from './diagnosis';

const idsIn = (folder: string): string[] => unlessMissing(() => readdirSync(inHome(folder))) ?? [];

export const leakedStacks: DoctorCheck = ({ status }) => {
  if (!status) {
    const untended = idsIn('stacks').filter((id) => existsSync(definitionFile(id)));
    if (untended.length === 0) return ok('stacks', 'none leaked');
    return warn(
      'stacks',
      `no daemon looks after ${untended.join(', ')}, so none is torn down when it expires`,
      'layby start',
    );
  }
  const failed = status.leases.filter(({ state, host }) => state === 'reap_failed' && host === status.host);
  if (failed.length === 0) return ok('stacks', 'none leaked');
  return failed.map(({ lease_id: id, stack, leftovers }) =>
    warn(
      'stacks',
      `${stack} (${id}) is not proven gone: ${leftovers.join('; ')}`,
      `layby stack done ${id} --reap`,
      () => call('stack done', { id, reap: true }, { start: false, deadline: Number.POSITIVE_INFINITY }),
    ),
  );
};

function findLeakedProcesses(): ReturnType<typeof markedProcesses> {
  const ended = [...idsIn('tasks').map(taskEnvName), ...idsIn('stacks').map(leaseLabel)].filter(
    (label) => !hasEnv(label),
  );
  return markedProcesses(...ended, ...(liveDaemon() ? [] : [SERVER_MARK]));
}

export const leakedProcesses: DoctorCheck = () => {
  const pids = findLeakedProcesses().map(({ pid }) => pid);
  if (pids.length === 0) return ok('processes', 'none leaked');
  const detail = `left by a finished task, a reaped stack or a killed daemon: pid ${pids.join(', ')}`;
  // Search again, since a task may have been reopened or a daemon started meanwhile.
  return warn('processes', detail, `kill ${pids.join(' ')}`, async () => {
    if (!(await endProcesses(findLeakedProcesses()))) throw new Error('one would not end');
  });
};
