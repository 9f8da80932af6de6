// What must be true at the end of the repository whose tasks land.
import { join } from 'node:path';
import { type Line, only } from './evidence';
import type { Stage } from './stage';
import { LANDING_REPO } from './workloads/tasks';

/** The base has only ever moved to a commit that passed, and has each task's work once and all of its user's. */
export async function faultsOfLanding(stage: Stage, lines: Line[]): Promise<string[]> {
  const repo = join(stage.world.dir, LANDING_REPO);
  const ask = (...args: string[]): string[] =>
    stage.world
      .git(repo, ...args)
      .split('\n')
      .filter(Boolean);
  const noted = (what: string): string[] => only(lines, what).map(({ words }) => words[0] as string);
  const moves = ask('log', '--walk-reflogs', '--format=%H %gs', 'main').filter((move) => move.includes(' layby land'));
  const [files, ledger] = [ask('ls-tree', '--name-only', 'main'), ask('show', 'main:ledger-developer')];
  const added = ask('log', '--first-parent', '--diff-filter=A', '--no-renames', '--format=', '--name-only', 'main');
  const problems = [
    ...moves.flatMap((move) => (noted('passed').includes(move.split(' ')[0] as string) ? [] : `unchecked: ${move}`)),
    ...noted('own').flatMap((file) => (files.includes(file) ? [] : `the user's commit ${file} is lost`)),
    ...added.flatMap((file, index) =>
      file.startsWith('throne') || added.indexOf(file) === index ? [] : `${file} landed twice`,
    ),
    ...(files.filter((file) => file.startsWith('throne-')).length > 1 ? ['main is red'] : []),
    ...ask('worktree', 'list').flatMap((worktree) => (worktree.includes('/landings/') ? `${worktree} was left` : [])),
  ];
  for (const { id, landed, head, repo: its } of (await stage.peek('task list', {}))?.tasks ?? []) {
    if (its !== repo) continue;
    if (!landed) problems.push(`the task ${id} has not landed`);
    else stage.note('did', 'task landed');
    const own = ask('ls-tree', '--name-only', head ?? 'main').filter(
      (file) => file.includes(id) && !file.startsWith('throne'),
    );
    problems.push(...own.flatMap((file) => (files.includes(file) ? [] : `${file} is not on main`)));
    const signatures = ledger.filter((line) => line === id).length;
    if (signatures !== (/^[0-3]/.test(id) ? 1 : 0)) problems.push(`${id} is in the ledger ${signatures} times`);
  }
  return problems;
}
