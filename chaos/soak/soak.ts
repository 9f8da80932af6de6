// One daemon and one server, left running: what only shows with time.
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE } from '../../src/domain/time';
import { crashes, leaks, stuck } from '../aftermath';
import { Dice } from '../dice';
import { Stage } from '../stage';
import { scriptedAgents } from './agents';
import { claudeAgents } from './claude';
import { LightWork, WORKER } from './light-work';
import { HEADING, row, type Sample, sampler } from './samples';
import { isWorkMinute, samplesPerMinute } from './schedule';
import { StandingLoad, standingProfiles } from './standing-load';
import { User } from './user';
import { alarms, verdict } from './verdict';

export interface Options {
  minutes: number;
  seed: number;
  /** The real CLI, and the repository whose clone it works on. */
  claude?: { bin: string; repo: string };
}

const OWN_FAILURE = /an operation failed|a listener to .* failed|the daemon cannot go on/;

/** Works and idles by the schedule, and samples until the time is up or something is beyond repair. */
async function endure(user: User, minutes: number, load: StandingLoad, work: LightWork): Promise<string[]> {
  const { daemon, temporal } = await user.world.ok(['start']);
  const take = sampler(user.world, { daemon: daemon.pid, server: temporal.pid });
  const [began, perMinute] = [performance.now(), samplesPerMinute(minutes)];
  const samples: Sample[] = [];
  const failures: string[] = [];
  let running: Promise<void> | undefined;
  const begin = (job: Promise<void>): void => {
    running = job
      .catch((error) => void failures.push(`work did not finish: ${error.message}`))
      .finally(() => {
        running = undefined;
      });
  };

  console.log(HEADING);
  begin(load.open().then(() => work.round()));
  for (let step = 0; step < minutes * perMinute; step++) {
    // On a slow machine, a round that overruns takes the place of the next.
    if (!running && step % perMinute === 0 && isWorkMinute(step / perMinute)) begin(work.round());
    const idle = !running;
    // A late sample still covers enough time for its CPU figure to mean something.
    await sleep(Math.max(began + ((step + 1) * MINUTE) / perMinute - performance.now(), MINUTE / 4));
    const sample = await take((performance.now() - began) / MINUTE, idle);
    samples.push(sample);
    console.log(row(sample));
    if (failures.length > 0 || alarms(samples).length > 0) return [...failures, ...verdict(samples)];
  }
  await running;
  return [...failures, ...verdict(samples)];
}

async function play(stage: Stage, { minutes, seed, claude }: Options): Promise<string[]> {
  const { world } = stage;
  const agents = claude ? await claudeAgents(world, claude.bin, claude.repo) : scriptedAgents(world);
  // A small machine's default is one stack, and the idle lease would have to give way.
  world.configure({
    pools: { stacks: { capacity: 2 } },
    profiles: { ...standingProfiles(world), [WORKER]: agents.profile },
  });
  const user = new User(world);
  const [load, work] = [new StandingLoad(user), new LightWork(user, agents, new Dice(`${seed} soak`))];
  try {
    const problems = await endure(user, minutes, load, work);
    if (problems.length > 0) return problems;
    console.log('kill -9 of daemon and server; then one more round, and the standing load runs out');
    await world.crash();
    await work.round();
    await load.finish();
    return [...(await stuck(stage)), ...(await leaks(stage, []))];
  } finally {
    const counts = Object.entries(work.done).map(([name, count]) => `${count} ${name}`);
    console.log(`Light work: ${counts.join(', ')}`);
  }
}

/** One run. Says whether layby stayed well. */
export default async function soak(options: Options): Promise<boolean> {
  const [stage, began] = [new Stage(), Date.now()];
  const { world } = stage;
  let keep = false;
  process.once('exit', () => {
    world.killAll();
    if (!keep) rmSync(world.dir, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
  console.log(`Seed ${options.seed}, a soak of ${options.minutes} min, in ${world.dir}`);

  const violations = [
    ...(await play(stage, options).catch((error) => [`the run broke off: ${error.message}`])),
    ...crashes(stage),
    ...world.lines('home/daemon.log').flatMap((line) => (OWN_FAILURE.test(line) ? `the daemon logged: ${line}` : [])),
  ];
  keep = violations.length > 0;
  for (const violation of violations) console.log(`VIOLATION: ${violation}`);
  if (keep) console.log(`The home and its logs are in ${world.home}`);
  console.log(`${violations.length} violations in ${Math.round((Date.now() - began) / 1000)} s (seed ${options.seed})`);
  return !keep;
}
