import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../test/support/world';
import { crashes, leaks, stuck } from './aftermath';
import { CuttableDisk } from './cuttable-disk';
import { Dice } from './dice';
import { type Line, only, overlaps, overtakings, parse, tally } from './evidence';
import { inflict } from './faults';
import { faultsOfLanding } from './landed';
import { CAPACITY, install } from './programs';
import { Stage } from './stage';
import { brokenRepos, lostWork } from './work';
import { lander } from './workloads/landing';
import { locker } from './workloads/locks';
import { stackUser } from './workloads/stacks';
import { makeRepos, operator } from './workloads/tasks';
import { waiter } from './workloads/waits';

type Workload = (stage: Stage, dice: Dice, lane: string) => Promise<void>;

const LANES: [name: string, count: number, workload: Workload][] = [
  ['operator', 1, operator],
  ['lander', 1, lander],
  ['narrow', 4, locker('narrow', 1)],
  ['wide', 3, locker('wide', 2)],
  ['project', 2, stackUser],
  ['waiter', 2, waiter],
];
const DRAIN_MS = 300_000;

async function play(stage: Stage, seed: number, faults: number, disk?: CuttableDisk): Promise<string[]> {
  const { world } = stage;
  await world.ok(['start']);
  const working = Promise.all(
    LANES.flatMap(([name, count, workload]) =>
      Array.from({ length: count }, (_, n) => workload(stage, new Dice(`${seed} ${name} ${n}`), `${name}-${n}`)),
    ),
  );
  await Promise.race([working, sleep(3000)]);
  await Promise.race([working, inflict({ stage, dice: new Dice(`${seed} faults`), disk }, faults)]);
  stage.open = false;
  await until(() => stage.cli(['start']), 'the daemon to start', DRAIN_MS);
  await Promise.race([working, sleep(DRAIN_MS)]);

  const left = [...[...stage.pending].map((command) => `stuck: ${command}`), ...(await stuck(stage))];
  const lines = parse(world.lines('evidence'));
  return [
    ...only(lines, 'wrong').map(({ number, words }) => `${words.join(' ')} (line ${number})`),
    ...overlaps(lines, CAPACITY),
    ...overtakings(lines, 'narrow'),
    ...left,
    ...crashes(stage),
    ...(await lostWork(stage, lines)),
    ...(await faultsOfLanding(stage, lines)),
    ...brokenRepos(stage),
    ...(await leaks(stage, lines)),
  ];
}

function printCounts(lines: Line[]): void {
  const entered = (pool: string): number => only(lines, 'enter').filter(({ words }) => words[0] === pool).length;
  const work: [string, number][] = [
    ...tally(lines, 'did'),
    ['run of an agent or a check', entered('agents')],
    ["agent's commit", only(lines, 'commit').length],
    ['stack brought up', entered('stacks')],
  ];
  for (const [title, rows] of Object.entries({ Faults: tally(lines, 'fault'), Work: work })) {
    console.log(title);
    for (const [name, count] of rows) console.log(`${String(count).padStart(7)}  ${name}`);
  }
}

function keepEvidence({ world }: Stage): string {
  const kept = mkdtempSync(join(tmpdir(), 'layby-chaos-'));
  writeFileSync(join(kept, 'evidence'), world.read('evidence'));
  cpSync(world.home, join(kept, 'home'), {
    recursive: true,
    filter: (path) => !/\/home\/(bin|socket|lost\+found)$/.test(path),
  });
  return kept;
}

/** One run. Says whether every promise held. */
export default async function chaos(seed: number, faults: number): Promise<boolean> {
  const [stage, began] = [new Stage(), Date.now()];
  const mounted = CuttableDisk.mount(stage.world.home);
  const disk = typeof mounted === 'string' ? undefined : mounted;
  process.once('exit', () => {
    stage.world.killAll();
    disk?.unmount();
    rmSync(stage.world.dir, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
  console.log(`Seed ${seed}, ${faults} faults, in ${stage.world.dir}`);
  if (!disk) console.log(`No full disk and no power cut in this run, because no disk could be mounted: ${mounted}`);
  install(stage.world);
  makeRepos(stage.world);
  disk?.flush();

  const violations = await play(stage, seed, faults, disk).catch((error) => [`the run broke off: ${error.stack}`]);
  stage.world.killAll();
  printCounts(parse(stage.world.lines('evidence')));
  for (const violation of violations) console.log(`VIOLATION: ${violation}`);
  if (violations.length > 0) console.log(`The evidence and the home are in ${keepEvidence(stage)}`);
  console.log(`${violations.length} violations in ${Math.round((Date.now() - began) / 1000)} s (seed ${seed})`);
  return violations.length === 0;
}
