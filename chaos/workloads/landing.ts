import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { awaitsLanding } from '../../src/domain/landing/landing';
import { isFinished, type Task } from '../../src/domain/task/task';
import type { Dice } from '../dice';
import type { Stage } from '../stage';
import { LANDING_REPO } from './tasks';

const NEEDS_A_PERSON = 10;

/** Commits on the base while work lands on it. Git refuses if it meets the landing's own git. */
function commit(stage: Stage, repo: string, name: string): void {
  const { world } = stage;
  try {
    world.write(join(repo, name), name);
    world.git(repo, 'add', name);
    world.git(repo, 'commit', '-qm', name, name);
    stage.note('own', name);
  } catch {}
}

/** A reboot can end git halfway through the user's checkout. Its user is then asked to clear up. */
function clearUp(stage: Stage, repo: string): void {
  stage.note('did', 'checkout cleared up by its user');
  const script =
    "find .git -maxdepth 3 -name '*.lock' -not -newermt '-3 seconds' -delete; git reset -q --hard && git clean -qf -e .env; true";
  execFileSync('sh', ['-c', script], { cwd: repo, env: stage.world.env, stdio: 'ignore' });
}

/** Lands what has finished, with and without squashing, until nothing is left. */
export async function lander(stage: Stage, dice: Dice): Promise<void> {
  const cwd = join(stage.world.dir, LANDING_REPO);
  for (let commits = 0; ; await dice.pause(1000, 3000)) {
    const tasks = (await stage.peek('task list', {}))?.tasks.filter(({ repo }) => repo === cwd);
    if (!tasks) continue;
    const hasWork = tasks.some((task) => awaitsLanding(task as Task));
    if (!stage.open && !hasWork && tasks.every(isFinished)) return;
    const isStopped = async ({ id }: { id: string }): Promise<boolean> =>
      (await stage.peek('task show', { id }))?.task.events
        .slice(-3)
        .some((event) => 'cause' in event && event.cause === 'cannot_land') ?? false;
    if ((await Promise.all(tasks.filter((task) => task.landing).map(isStopped))).includes(true)) clearUp(stage, cwd);
    if (stage.open && dice.oneIn(4)) commit(stage, cwd, `own-${++commits}`);
    const flags = [...(dice.oneIn(2) ? ['--squash'] : []), ...(dice.oneIn(2) ? ['--no-wait'] : [])];
    if (hasWork) await stage.cli(['land', '--all', ...flags], { cwd }, [0, NEEDS_A_PERSON]);
  }
}
