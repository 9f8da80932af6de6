import { existsSync } from 'node:fs';
import { withExcludesFile } from '../../adapters/git/excludes';
import type { Env } from '../../domain/process';
import { loadEnv } from '../../home/environments';
import { copiesFile, leftoversFile, taskEnvName } from '../../home/task-files';

function envIgnoring(lists: string[], env: Env): Env {
  const list = lists.find(existsSync);
  return list ? withExcludesFile(env, list) : env;
}

export const envIgnoringCopies = (id: string, env: Env = loadEnv(taskEnvName(id))): Env =>
  envIgnoring([copiesFile(id)], env);

/** The environment of the command that added the task, used for everything that runs in its worktree. */
export const taskEnv = (id: string, env: Env = loadEnv(taskEnvName(id))): Env =>
  envIgnoring([leftoversFile(id), copiesFile(id)], env);
