// One pool through a long life. LAYBY_BENCH_OPERATIONS shortens it.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { call } from '../src/client/call';
import { World } from '../test/support/world';
import { elapsed, footprint, median, type Report } from './measure';

const OPERATIONS = Number(process.env.LAYBY_BENCH_OPERATIONS ?? 100_000);
const CALLERS = 32;
const TENTHS = 10;

export default async function longLife(report: Report): Promise<void> {
  const world = new World({ pools: { busy: { capacity: CALLERS / 2 } } });
  const how = { env: world.env, cwd: world.repo };
  const megabytes = (file: string): number =>
    (statSync(join(world.home, file), { throwIfNoEntry: false })?.size ?? 0) / 2 ** 20;
  try {
    const { daemon, temporal } = await world.ok(['start']);
    const tenths: Record<string, number>[] = [];
    for (let tenth = 0; tenth < TENTHS; tenth++) {
      const times: number[] = [];
      const caller = async (owner: string): Promise<void> => {
        while (times.length < OPERATIONS / TENTHS) {
          for (const operation of ['lock acquire', 'lock release'] as const)
            times.push(await elapsed(() => call(operation, { name: 'busy', owner }, how)));
        }
      };
      await Promise.all(Array.from({ length: CALLERS }, (_, n) => caller(`owner-${n}`)));
      tenths.push({
        'an operation (ms)': median(times),
        'the daemon (MB)': (await footprint([daemon.pid], 0)).megabytes,
        'the server (MB)': (await footprint([temporal.pid], 0)).megabytes,
        'the database (MB)': megabytes('temporal.db') + megabytes('temporal.db-wal'),
      });
    }

    // The first tenths fill caches, and the database until the janitor's first deletions.
    const [early = {}, late = {}] = [tenths[2], tenths.at(-1)];
    for (const [key, value] of Object.entries(late)) {
      const [, what = '', unit = ''] = /^(.*) \((.*)\)$/.exec(key) ?? [];
      const before = early[key] as number;
      report({ what: `${what}, after ${OPERATIONS * 0.3} operations`, value: before, unit });
      const note = `1.5 × early; by tenths: ${tenths.map((figures) => Math.round(figures[key] as number)).join(' ')}`;
      report({ what: `${what}, after ${OPERATIONS} operations`, value, unit, target: 1.5 * before, note });
    }
  } finally {
    await world.close();
  }
}
