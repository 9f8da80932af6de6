// What must be true of the tasks' branches and repositories at the end.
import { join } from 'node:path';
import { messageOf } from '../src/domain/errors';
import type { Task } from '../src/domain/task/task';
import { type Line, only, outlastingCuts } from './evidence';
import type { Stage } from './stage';
import { REPOS } from './workloads/tasks';

function faultsOfBranch({ world }: Stage, task: Task, lines: Line[]): string[] {
  const { id, repo, base_commit } = task;
  const branch = task.landed ? (task.head as string) : task.branch;
  const ask = (...args: string[]): string[] =>
    world
      .git(repo, ...args)
      .split('\n')
      .filter(Boolean);
  const noted = (from: Line[], what: string): string[][] =>
    only(from, what).flatMap(({ words: [of, ...rest] }) => (of === id ? [rest] : []));
  const sizes = new Map(
    ask('ls-tree', '-r', '-l', branch).map((row) => row.split(/\s+/).slice(3).reverse() as [string, string]),
  );
  const [commits, safe] = [ask('rev-list', branch), outlastingCuts(lines, id)];
  const stayed = noted(lines, 'deleted').length === 0;

  const madeCommits = noted(repo.startsWith(world.home) ? safe : lines, 'commit');
  const files = [
    ...noted(lines, 'commit').flatMap(([commit = '', file = '']) => (commits.includes(commit) ? file : [])),
    ...(stayed ? noted(safe, 'loose').flat() : []),
    // A run that did not end well loses the files that it left empty, but the last one did end well.
    ...(stayed ? noted(lines, 'empty').flat().slice(-1) : []),
  ];
  const written = [...noted(lines, 'wrote').flat(), ...noted(lines, 'loose').flat()];
  const changed = ask('diff', '--name-only', base_commit, branch);
  return [
    ...madeCommits.flatMap(([commit = '']) => (commits.includes(commit) ? [] : `${commit} is not on ${branch}`)),
    ...files.flatMap((file) => (sizes.has(file) ? [] : `${file} is not on ${branch}`)),
    ...written.flatMap((file) => (sizes.get(file) === '0' ? `${file} is empty on ${branch}` : [])),
    ...changed.flatMap((file) =>
      file.endsWith('-developer') ? [] : `${file}, which no agent wrote, is changed on ${branch}`,
    ),
  ];
}

/** Every task is done, and its branch has what its agents wrote, and nothing else. */
export async function lostWork(stage: Stage, lines: Line[]): Promise<string[]> {
  const problems: string[] = [];
  for (const id of new Set(
    [...only(lines, 'added'), ...only(lines, 'commit')].map(({ words }) => words[0] as string),
  )) {
    const task = (await stage.peek('task show', { id }))?.task;
    if (task?.status !== 'done') {
      problems.push(`the task ${id} is ${task?.status ?? 'lost'}`);
      continue;
    }
    stage.note('did', 'task done');
    problems.push(...faultsOfBranch(stage, task, lines));
  }
  return problems;
}

export const brokenRepos = ({ world }: Stage): string[] =>
  Object.keys(REPOS).flatMap((name) => {
    try {
      for (const command of ['fsck', 'gc']) world.git(join(world.dir, name), command);
      return [];
    } catch (error) {
      return `the repository ${name} is broken: ${messageOf(error)}`;
    }
  });
