// From a command, or from one agent's exit, to the next agent's start.
import { clock, type Report, sample } from './measure';
import { TaskWorld } from './task-world';

// These steps sit between runs of many minutes.
const TARGET_MS = 250;

async function rounds(world: TaskWorld, report: Report, label: string, cwd: string, target?: number): Promise<void> {
  const adding = await sample(21, async () => {
    const before = clock();
    const id = await world.add('Bench', ['--developer', 'dev', '--reviewer', 'ok'], { cwd });
    await world.settle(id);
    return world.timeOf(id, 'start') - before;
  });
  report({ what: `task add to the agent's start, ${label}`, value: adding, unit: 'ms', target });
  const resuming = await sample(21, async () => {
    const id = await world.begin('stops', {}, cwd);
    await world.settle(id);
    const before = clock();
    await world.ok(['task', 'resume', id]);
    await world.settle(id);
    return world.timeOf(id, 'start', 1) - before;
  });
  report({ what: `task resume to the agent's start, ${label}`, value: resuming, unit: 'ms', target });
  const handOff = await sample(21, async () => {
    const id = await world.begin('dev', { WORK: '1.5' }, cwd);
    await world.settle(id);
    return world.timeOf(id, 'review') - world.timeOf(id, 'end');
  });
  report({ what: `developer's exit to the reviewer's start, ${label}`, value: handOff, unit: 'ms', target });
}

export default async function turnaround(report: Report): Promise<void> {
  const world = new TaskWorld();
  try {
    await world.settle(await world.begin('dev'));
    await rounds(world, report, '1 file', world.repo, TARGET_MS);
    const files = Array.from({ length: 3000 }, (_, n) => [
      `src/${n % 50}/file-${n}.ts`,
      `export const value = ${n};\n`.repeat(50),
    ]);
    await rounds(world, report, '3,000 files', world.makeRepo('large', Object.fromEntries(files)));
  } finally {
    await world.close();
  }
}
