// Reading tasks, waking them and finding them again after a crash, with few and with many.
import { call } from '../src/client/call';
import { until } from '../test/support/world';
import { cliTime, elapsed, nodeStart, type Report, sample } from './measure';
import { TaskWorld } from './task-world';

export default async function tasks(report: Report): Promise<void> {
  const world = new TaskWorld();
  const { env } = world;
  const recovery = (): Promise<number> =>
    sample(3, async () => {
      await world.crash();
      return elapsed(() => world.ok(['task', 'list']));
    });

  try {
    const id = await world.begin('dev');
    await world.settle(id);
    const node = await nodeStart();
    report({ what: 'node -e 0', value: node, unit: 'ms' });
    const reads = [['status'], ['task', 'show', id], ['task', 'list']];
    const small: number[] = [];
    for (const args of reads) {
      small.push(await cliTime(world, args));
      report({
        what: args.slice(0, 2).join(' '),
        value: small.at(-1) ?? 0,
        unit: 'ms',
        target: 2 * node,
        note: '2 × node',
      });
    }

    const late = await sample(5, async () => {
      const reset = Date.now() + 2000;
      const capped = await world.begin('brief', { RESET: new Date(reset).toISOString() });
      await world.settle(capped);
      return world.timeOf(capped, 'start', 1) - reset;
    });
    report({ what: "wake after a cap's reset", value: late, unit: 'ms late', target: 1000 });

    for (let n = 0; n < 100; n++) await world.begin('capped');
    await until(async () =>
      (await call('status', {}, { env })).tasks.every(({ waiting }) => waiting?.reason === 'usage_cap'),
    );
    report({
      what: 'kill -9 of both to the first answer, 100 open tasks',
      value: await recovery(),
      unit: 'ms',
      target: 3000,
    });

    for (const { id: open } of (await call('status', {}, { env })).tasks)
      await call('task cancel', { id: open }, { env });
    for (let n = (await call('task list', { finished: 0 }, { env })).total; n < 1000; n += 8) {
      await Promise.all(Array.from({ length: 8 }, () => world.begin('dev').then((id) => world.settle(id))));
    }
    for (const [index, args] of reads.entries()) {
      const what = `${args.slice(0, 2).join(' ')}, 1,000 finished tasks`;
      report({
        what,
        value: await cliTime(world, args),
        unit: 'ms',
        target: 2 * (small[index] ?? 0),
        note: '2 × empty',
      });
    }
    report({
      what: 'task list --all, 1,000 finished tasks',
      value: await cliTime(world, ['task', 'list', '--all']),
      unit: 'ms',
    });
    report({
      what: 'kill -9 of both to the first answer, 1,000 finished tasks',
      value: await recovery(),
      unit: 'ms',
      target: 3000,
    });
  } finally {
    await world.close();
  }
}
