// `--repo` on a list.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isSameFolder } from '../../adapters/git/branch';
import { gitDirOf } from '../../adapters/git/checkout';
import { LaybyError } from '../../domain/errors';
import { isNamed, repositoryNames } from '../../domain/task/repositories';
import type { Task } from '../../domain/task/task';
import { either } from '../../domain/text';
import { inheritable } from '../../home/environments';
import type { Context } from '../context';

const NAMES_SUGGESTED = 10;

/** The tasks of a repository, given by its name in a list or by any folder in it; without one, all tasks. */
export async function tasksOfRepository(repo: string | undefined, { engine, caller }: Context): Promise<Task[]> {
  const all = engine.view.list('task');
  if (repo === undefined) return all;
  const path = resolve(caller.cwd, repo);
  const named = all.filter((task) => isNamed(task.repo, repo));
  if (named.length > 0) return named;
  if (existsSync(path)) {
    const gitDir = await gitDirOf(path, inheritable(caller.env));
    const same = [...new Set(all.map(({ git_dir }) => git_dir))].filter((each) => isSameFolder(each, gitDir));
    return all.filter(({ host, git_dir }) => host === engine.host && same.includes(git_dir));
  }
  // It may have been deleted, or be on another host.
  const gone = all.filter((task) => task.repo === path);
  if (gone.length > 0) return gone;
  const names = [...repositoryNames(all.map((task) => task.repo)).values()].slice(0, NAMES_SUGGESTED);
  const known = names.length > 0 ? `; use a path, or ${either(names)}` : '';
  throw new LaybyError('not_found', `"${repo}" is neither a folder nor the repository of any task${known}.`);
}
