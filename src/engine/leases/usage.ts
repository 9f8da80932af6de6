// Measures a stack's memory and CPU use.

import { containerLoads } from '../../adapters/stacks/docker';
import { providers } from '../../adapters/stacks/providers';
import type { Lease, Load, StackUsage } from '../../domain/lease/lease';
import { leaseLabel } from '../../home/lease-files';
import { processTable } from '../../system/processes/load';
import { markedProcesses } from '../../system/processes/marks';
import { stackOf } from './connection';

/** The marked processes and their descendants, since a server's workers often overwrite their environment. */
async function processLoads(id: string): Promise<Load[]> {
  const pids = new Set(markedProcesses(leaseLabel(id)).map(({ pid }) => pid));
  if (pids.size === 0) return [];
  const rows = await processTable();
  for (const ancestor of pids) for (const { pid, parent } of rows) if (parent === ancestor) pids.add(pid);
  return rows.filter(({ pid }) => pids.has(pid));
}

/** Undefined if there is nothing that layby can measure. */
export async function measureStack(lease: Lease): Promise<StackUsage | undefined> {
  const { label } = providers[lease.provider];
  const processes = await processLoads(lease.id);
  const containers = label ? await containerLoads(stackOf(lease), label) : [];
  const all = [...processes, ...containers];
  const sum = (field: keyof Load): number => all.reduce((total, load) => total + load[field], 0);
  if (all.length === 0) return undefined;
  return {
    memory_bytes: sum('memory_bytes'),
    cpu_percent: Math.round(sum('cpu_percent') * 10) / 10,
    processes: processes.length,
    containers: containers.length,
  };
}
