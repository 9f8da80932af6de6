// Where a task's files are in the home.
import { existsSync, readdirSync } from 'node:fs';
import { type Env, loadEnv } from '../../home/environments';
import { unlessMissing } from '../../home/files';
import { inHome } from '../../home/paths';
import { excluding } from '../git/excludes';

export const taskFile = (id: string, ...parts: string[]): string => inHome('tasks', id, ...parts);
export const runDir = (id: string, run: string): string => taskFile(id, 'runs', run);
export const portsDir = (id: string): string => taskFile(id, 'ports');
export const worktreePath = (id: string): string => inHome('worktrees', id);
export const reviewPath = (id: string): string => inHome('reviews', id);
export const envName = (id: string): string => `task-${id}`;

/** A task's runs, oldest first. */
export const runsOf = (id: string): string[] => (unlessMissing(() => readdirSync(taskFile(id, 'runs'))) ?? []).sort();
export const runCount = (id: string): number => Number.parseInt(runsOf(id).at(-1) ?? '0', 10);

/** Lists for git to ignore: of the files in `copy`, and of those together with the scripts' leftovers. */
export const copiesFile = (id: string): string => taskFile(id, 'excludes');
export const leftoversFile = (id: string): string => taskFile(id, 'leftovers');

function envIgnoring(lists: string[], env: Env): Env {
  const list = lists.find(existsSync);
  return list ? excluding(env, list) : env;
}

export const envIgnoringCopies = (id: string, env: Env = loadEnv(envName(id))): Env =>
  envIgnoring([copiesFile(id)], env);

/** The environment of the command that added the task, for all that is done in its worktree. */
export const taskEnv = (id: string, env: Env = loadEnv(envName(id))): Env =>
  envIgnoring([leftoversFile(id), copiesFile(id)], env);
