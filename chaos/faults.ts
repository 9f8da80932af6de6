import { mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ProcessId } from '../src/domain/process';
import { liveDaemon } from '../src/home/daemon-lock';
import { unlessMissing } from '../src/system/files';
import { liveWrapperOf } from '../src/system/processes/detached';
import { commandLine, isAlive } from '../src/system/processes/identity';
import { signalProcess } from '../src/system/processes/marks';
import { until } from '../test/support/world';
import { crashes } from './aftermath';
import type { CuttableDisk } from './cuttable-disk';
import type { Dice } from './dice';
import type { Stage } from './stage';

interface Scene {
  stage: Stage;
  dice: Dice;
  disk?: CuttableDisk;
}

interface Fault {
  weight: number;
  /** It takes the daemon or the server away, so little moves until they are back. */
  heavy?: true;
  /** False if there was nothing to hit, which does not count. */
  strike(scene: Scene): boolean | Promise<boolean>;
}

const list = (...path: string[]): string[] => unlessMissing(() => readdirSync(join(...path))) ?? [];

const daemon = ({ stage }: Scene): ProcessId | undefined => liveDaemon(stage.world.home);
const server = ({ stage }: Scene): ProcessId | undefined =>
  stage.world.processes().find(({ pid }) => commandLine(pid).includes('start-dev'));

function kill(...targets: (ProcessId | undefined)[]): boolean {
  if (!targets.every((target) => target !== undefined)) return false;
  for (const target of targets) signalProcess(target, 'SIGKILL');
  return true;
}

function killCommand({ stage, dice }: Scene): boolean {
  const [child, hooks] = dice.pick([...stage.commands]) ?? [];
  if (!child) return false;
  stage.commands.delete(child);
  hooks?.onKill?.();
  return child.kill('SIGKILL');
}

const openTasks = ({ world }: Stage): string[] =>
  list(world.home, 'env').flatMap((file) => /^task-(\w+)\.json$/.exec(file)?.[1] ?? []);

const runners = (stage: Stage): ProcessId[] =>
  openTasks(stage).flatMap((id) => {
    const folder = join(stage.world.home, 'tasks', id, 'runs');
    return list(folder).flatMap((run) => liveWrapperOf(join(folder, run)) ?? []);
  });

/** Kills an agent or a check: the program, the shell around it, or their whole group. */
function killAgent({ stage, dice }: Scene): boolean {
  const [runner, how] = [dice.pick(runners(stage)), dice.between(1, 3)];
  if (!runner) return false;
  const parentOf = (pid: number): string | undefined =>
    unlessMissing(() => readFileSync(`/proc/${pid}/stat`, 'utf8'))?.split(' ')[3];
  if (how === 1) return kill(stage.world.processes().find(({ pid }) => parentOf(pid) === String(runner.pid)));
  signalProcess(runner, 'SIGKILL', how === 2);
  return true;
}

async function sleepLaptop({ stage, dice }: Scene): Promise<boolean> {
  const stopped = stage.world.freeze();
  // The longer ones outlast the time-outs of workflow tasks and heartbeats.
  await (dice.oneIn(2) ? dice.pause(5500, 8000) : dice.pause(300, 2000));
  for (const target of stopped) signalProcess(target, 'SIGCONT');
  return true;
}

/** Ends every process at once, and lets no command start until `meanwhile` is over. */
async function reboot({ stage }: Scene, meanwhile?: () => void): Promise<boolean> {
  const { world } = stage;
  stage.machineIsUp = false;
  world.freeze();
  for (const hooks of stage.commands.values()) hooks.onKill?.();
  stage.commands.clear();
  await world.reboot();
  stage.note('reboot');
  for (const file of list(world.dir, 'ready')) rmSync(join(world.dir, 'ready', file));
  meanwhile?.();
  stage.machineIsUp = true;
  return true;
}

async function cutPower(scene: Scene): Promise<boolean> {
  const { stage, dice, disk } = scene;
  if (!disk) return false;
  // A cut has most to take while something is being written.
  if (!dice.oneIn(4)) await until(() => runners(stage).length > 0, 'a run', 15_000).catch(() => {});
  await dice.pause(0, 1500);
  return reboot(scene, () => {
    // The end of the log is about to be lost.
    for (const crash of crashes(stage)) stage.note('wrong', crash);
    stage.note('cut');
    disk.cut();
  });
}

async function fillDisk(scene: Scene): Promise<boolean> {
  const { stage, dice, disk } = scene;
  if (!disk) return false;
  stage.diskChanges++;
  disk.fill();
  await dice.pause(1000, 3000);
  // Neither can then start until there is room.
  if (dice.oneIn(2)) kill((dice.oneIn(2) ? daemon : server)(scene));
  await dice.pause(500, 2000);
  disk.free();
  stage.diskChanges++;
  return true;
}

function deleteWorktree({ stage, dice }: Scene): boolean {
  const { home } = stage.world;
  const id = dice.pick(openTasks(stage).filter((task) => list(home, 'worktrees').includes(task)));
  if (!id) return false;
  stage.note('deleted', id);
  // Moved first, because an agent may be writing in it. A power cut can bring an earlier one back.
  const bin = mkdtempSync(join(home, 'deleted-'));
  renameSync(join(home, 'worktrees', id), join(bin, id));
  rmSync(bin, { recursive: true, force: true, maxRetries: 5 });
  return true;
}

const FAULTS: Record<string, Fault> = {
  'kill -9 of the daemon': { weight: 7, heavy: true, strike: (scene) => kill(daemon(scene)) },
  'kill -9 of the server': { weight: 4, heavy: true, strike: (scene) => kill(server(scene)) },
  'kill -9 of both': { weight: 2, heavy: true, strike: (scene) => kill(daemon(scene), server(scene)) },
  'kill -9 of a command': { weight: 44, strike: killCommand },
  'kill -9 of an agent': { weight: 28, strike: killAgent },
  'sleep (SIGSTOP of everything)': { weight: 3, strike: sleepLaptop },
  'full disk': { weight: 2, heavy: true, strike: fillDisk },
  'deleted worktree': { weight: 8, strike: deleteWorktree },
  reboot: { weight: 2, heavy: true, strike: (scene) => reboot(scene) },
  'power cut': { weight: 5, heavy: true, strike: cutPower },
};

/** Strikes `count` times. It begins with each kind once, so that a short run has them all. */
export async function inflict(scene: Scene, count: number): Promise<void> {
  const { stage, dice } = scene;
  const first = Object.keys(FAULTS);
  const owed = new Set(first);
  const weighted = Object.entries(FAULTS).flatMap(([name, { weight }]) => Array<string>(weight).fill(name));
  for (let struck = 0; struck < count; await dice.pause(100, 700)) {
    const name = first.shift() ?? (dice.pick(weighted) as string);
    const { strike, heavy } = FAULTS[name] as Fault;
    const before = daemon(scene);
    if (!(await strike(scene))) continue;
    stage.note('fault', name);
    owed.delete(name);
    // A kind that had nothing to hit gets another go.
    if (first.length === 0) first.push(...owed);
    if (++struck % 50 === 0) console.log(`${struck} faults`);
    // Sometimes the next fault falls into the recovery from this one.
    if (!heavy || dice.oneIn(4)) continue;
    await dice.pause(500, 1000);
    if (before && !isAlive(before)) await stage.cli(['start']);
    await until(() => stage.peek('lock list', {}), 'the daemon', 10_000).catch(() => {});
  }
}
