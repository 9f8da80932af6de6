// What must be true of the machine once the faults have ended and the work has run out.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isListening } from '../src/daemon/server/embedded-server';
import { unlessMissing } from '../src/system/files';
import { commandLine } from '../src/system/processes/identity';
import { until } from '../test/support/world';
import { type Line, only } from './evidence';
import type { Stage } from './stage';

const SETTLE_MS = 120_000;

/** What `look` still finds after layby has had time to clear it away. */
async function lasting(look: () => Promise<string[]>): Promise<string[]> {
  await until(async () => (await look()).length === 0, 'calm', SETTLE_MS).catch(() => {});
  return look();
}

export const stuck = (stage: Stage): Promise<string[]> =>
  lasting(async () => {
    const [status, waits] = await Promise.all([stage.peek('status', {}), stage.peek('wait list', {})]);
    if (!status || !waits) return ['the daemon does not answer'];
    const tickets = status.pools.flatMap(({ name, holders, queue }) =>
      [...holders, ...queue].map((ticket) => ({ pool: name, ...ticket })),
    );
    // A result is kept for an owner that was killed before it could fetch it.
    const open = waits.waits.filter(({ state }) => state === 'waiting');
    return [...status.tasks, ...status.leases, ...tickets, ...open].map((left) => `stuck: ${JSON.stringify(left)}`);
  });

/** A daemon that fails by itself is started again by the next command, so only its log tells. */
export const crashes = ({ world }: Stage): string[] =>
  world
    .lines('home/daemon.log')
    .filter((line) => /Native stack trace|^Node\.js v|unexpected failure/.test(line) && !line.includes('ENOSPC'))
    .map((line) => `the daemon failed by itself: ${line}`);

/** Stops layby, and gives the processes, ports and saved environments that are left. */
export async function leaks(stage: Stage, lines: Line[]): Promise<string[]> {
  const { world } = stage;
  const saved = (): string[] => unlessMissing(() => readdirSync(join(world.home, 'env'))) ?? [];
  const files = await lasting(async () => saved().map((file) => `the saved environment ${file} was left`));
  await world.ok(['stop']);
  const processes = stage.world.processes().map(({ pid }) => `the process ${pid} was left: ${commandLine(pid)}`);
  const ports: string[] = [];
  for (const port of new Set(only(lines, 'port').map(({ words }) => Number(words[0]))))
    if (await isListening(port)) ports.push(`the port ${port} was left open`);
  return [...files, ...processes, ...ports];
}
