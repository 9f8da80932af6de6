import { setTimeout as sleep } from 'node:timers/promises';
import { footprint, type Report } from './measure';

/** What daemon and server use soon after the work was opened, and then over a time that takes in their slower rounds. */
export async function reportIdleCost(report: Report, what: string, pids: number[], mostMb?: number): Promise<void> {
  await sleep(5000);
  const soon = await footprint(pids, 30_000);
  const later = await footprint(pids, 120_000);
  const cpu = { what: `${what}: CPU`, unit: '%', target: 1 };
  report({ ...cpu, value: soon.cpuPercent, note: 'of one core, from 5 to 35 s after opening' });
  report({ ...cpu, value: later.cpuPercent, note: 'over the next two minutes' });
  const value = Math.max(soon.megabytes, later.megabytes);
  report({ what: `${what}: memory`, value, unit: 'MB', target: mostMb, note: 'daemon and server' });
}
