import { listProcesses } from './family';
import { procStat } from './identity';
import { HAS_PROC, ps } from './ps';

/** The CPU time that the one child of `parent` has used, as text to compare. Undefined if it has children itself. */
export function cpuTimeOfLoneChild(parent: number): string | undefined {
  const all = listProcesses();
  const child = all.find((each) => each.parent === parent);
  if (!child || all.some((each) => each.parent === child.pid)) return undefined;
  return HAS_PROC ? String(procStat(child.pid)?.cpuTicks) : ps('-o', 'time=', '-p', String(child.pid));
}
