// Measures a stack's memory and CPU use.

import { containerLoads } from '../../adapters/stacks/docker';
import { ofStack } from '../../adapters/stacks/processes';
import { providers } from '../../adapters/stacks/providers';
import type { Lease, Load, StackUsage } from '../../domain/lease/lease';
import { findProcesses } from '../../system/processes/family';
import { processTable } from '../../system/processes/load';
import { stackOf } from './connection';

async function processLoads(id: string): Promise<Load[]> {
  const pids = new Set(findProcesses(ofStack(id)).map(({ pid }) => pid));
  if (pids.size === 0) return [];
  return (await processTable()).filter(({ pid }) => pids.has(pid));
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
