import { trackerFor } from '../../adapters/trackers';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { tryRemote } from '../../domain/remote/fault';
import type { Issue } from '../../domain/remote/issue';
import { findDeadlock, type WaitGraph } from '../../domain/wait/deadlock';

const MAX_READS = 50;

/** Refuses issues whose blockers form a cycle, even through issues that were not requested. */
export async function requireNoBlockingCycle(issues: Issue[], caller: { env: Env; cwd: string }): Promise<void> {
  const known = new Map(issues.map((issue) => [issue.key, issue.blockers.map(({ key }) => key)]));
  let reads = 0;
  for (const blockers of known.values()) {
    for (const key of blockers) {
      if (known.has(key) || ++reads > MAX_READS) continue;
      // Treat an unreadable issue as having no blockers.
      const read = await tryRemote(() => trackerFor(key).read(key, caller));
      known.set(key, 'value' in read ? read.value.blockers.map((blocker) => blocker.key) : []);
    }
  }
  const requested = new Set(issues.map(({ key }) => key));
  const graph: WaitGraph = new Map([...known].map(([key, on]) => [key, { on, since: requested.has(key) ? 1 : 0 }]));
  const cycle = findDeadlock(graph);
  if (!cycle) return;
  const chain = [...cycle, cycle[0]].join(', which is blocked by ').replace(', which', '');
  throw new LaybyError('not_allowed', `These issues block each other, so no task could start: ${chain}.`, {
    code: 'DEADLOCK',
    recovery: 'remove one of those relations, and add the task again',
  });
}
