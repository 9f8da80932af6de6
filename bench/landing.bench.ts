// A backlog from `layby land --all` to the last commit, beside a queue that checks one branch at a time.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Morning } from '../test/support/morning';
import { cliTime, elapsed, type Report } from './measure';

const CHECK_SECONDS = 3;
const CHECK = `[ -z "$LANDS" ] || { git rev-parse HEAD >>"$LANDS"; sleep ${CHECK_SECONDS}; }; [ ! -e bad ]`;

async function backlog(
  world: Morning,
  count: number,
  repo: string = world.project({}, { check: CHECK }),
): Promise<{ repo: string; ids: string[] }> {
  const scripts = Array.from({ length: count }, (_, index): [string, string] => [
    `echo ${index} >file-${index}`,
    'rm bad',
  ]);
  return { repo, ids: await world.finished(repo, ...scripts) };
}

/** What a serial queue does at the least: a merge and a check for each branch, in a worktree that it keeps. */
function oneAtATime(world: Morning, repo: string, ids: string[]): Promise<number> {
  const path = join(world.dir, 'serial');
  return elapsed(() => {
    world.git(repo, 'worktree', 'add', '-q', '--detach', path);
    for (const id of ids) {
      world.git(path, 'merge', '-q', '--no-edit', `layby/${id}`);
      execFileSync('sh', ['-c', CHECK], { cwd: path, env: { ...world.env, LANDS: join(world.dir, 'serial.checks') } });
    }
  });
}

export default async function landing(report: Report): Promise<void> {
  const world = new Morning();
  let lands = 0;
  async function landAll(cwd: string): Promise<{ ms: number; checks: string[] }> {
    const LANDS = join(world.dir, `${++lands}.checks`);
    const ms = await elapsed(() => world.ok(['land', '--all'], { cwd, env: { LANDS } }));
    return { ms, checks: world.lines(LANDS) };
  }
  const runsOf = (ids: string[]): number => ids.reduce((sum, id) => sum + world.lines(`${id}.runs`).length, 0);

  try {
    const ten = await backlog(world, 10);
    const serial = await oneAtATime(world, ten.repo, ten.ids);
    report({ what: `10 green branches, one at a time, with a check of ${CHECK_SECONDS} s`, value: serial, unit: 'ms' });
    report({ what: 'review, 10 tasks', value: await cliTime(world, ['review', '--all'], 5), unit: 'ms' });
    const [runsBefore, green] = [runsOf(ten.ids), await landAll(ten.repo)];
    report({ what: '10 green branches, layby land', value: green.ms, unit: 'ms', target: serial / 2 });
    report({ what: '10 green branches: checks', value: green.checks.length, unit: '', target: 2 });
    report({ what: '10 green branches: agent runs', value: runsOf(ten.ids) - runsBefore, unit: '', target: 0 });

    // The check breaks only once the base has its half of the fault.
    const repo = world.project({}, { check: CHECK.replace('[ ! -e bad ]', '[ ! -e bad ] || [ ! -e trap ]') });
    const place = Math.floor(Math.random() * 16);
    await backlog(world, place, repo);
    const [bad] = await world.finished(repo, ['touch bad', 'mv bad good']);
    await world.finished(repo, ...Array.from({ length: 15 - place }, (_, index) => `touch later-${index}`));
    const base = world.commit(repo, { trap: '' });
    const { checks } = await landAll(repo);
    const hasRepair = (commit: string): boolean => world.filesOf(repo, commit).includes('good');
    const value = new Set(checks.filter((commit) => commit !== base && !hasRepair(commit))).size;
    const note = `it was number ${place + 1}; without its retry, its repair and the base, ${checks.length} in all; its developer ran ${world.developerRuns(bad as string)} times`;
    report({ what: 'one bad branch among 16: checks', value, unit: '', target: 9, note });

    const hundred = await backlog(world, 100);
    report({ what: 'review, 100 tasks', value: await cliTime(world, ['review', '--all'], 5), unit: 'ms' });
    report({ what: 'status, with 100 tasks to review', value: await cliTime(world, ['status']), unit: 'ms' });
    const many = await landAll(hundred.repo);
    report({ what: '100 green branches, layby land', value: many.ms, unit: 'ms' });
    report({ what: '100 green branches: checks', value: many.checks.length, unit: '', target: 2 });
  } finally {
    await world.close();
  }
}
