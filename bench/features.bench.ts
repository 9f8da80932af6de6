import { indent } from '../src/cli/terminal';
import { World } from '../test/support/world';
import { Contents } from './features/contents';
import { fillHome } from './features/home';
import { figureOf, type Matrix, measure, render } from './features/matrix';
import { median, nodeStart, type Report } from './measure';

async function measureAt(scale: number, seed: string): Promise<Matrix> {
  const world = new World();
  try {
    return await measure(await fillHome(world, new Contents(seed), scale));
  } finally {
    await world.close();
  }
}

export default async function features(report: Report): Promise<void> {
  // New contents each time, so that nothing can be tuned to them.
  const seed = process.env.SEED ?? String(Date.now() % 100_000);
  console.log(indent(`SEED=${seed}. Each cell is milliseconds at the usual size, and at ten times that.`));
  const [usual, large] = [await measureAt(1, seed), await measureAt(10, seed)];
  console.log(indent(render([usual, large])));

  report({ what: 'node -e 0', value: await nodeStart(), unit: 'ms' });
  for (const face of ['MCP', 'library']) {
    const figures = {
      ...Object.fromEntries(['status', 'lock acquire', 'emit'].map((row) => [row, figureOf(large, row, face)])),
      'the median feature': median(Object.keys(large).flatMap((row) => figureOf(large, row, face) || [])),
    };
    for (const [what, value] of Object.entries(figures))
      report({ what: `${face}: ${what}, at ten times the size`, value, unit: 'ms', target: 50 });
  }
}
