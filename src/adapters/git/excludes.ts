// Lists of files that git is to pass over in one worktree, without a change to the repository.
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import { readText, writeAtomic } from '../../system/files';
import { tryGit } from './git';

/** Writes to `file` the list that holds in `cwd`, usually the user's global one, and then exactly these `paths`. */
export async function extendExcludes(cwd: string, env: Env, paths: string[], file: string): Promise<void> {
  const configured = (await tryGit(cwd, env, 'config', '--path', 'core.excludesFile')).stdout.trim();
  const current = configured || join(env.XDG_CONFIG_HOME ?? join(env.HOME ?? '/', '.config'), 'git/ignore');
  // A pattern cannot hold a line break, so a wildcard stands for one.
  const patterns = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}`);
  writeAtomic(file, `${[readText(current) ?? '', ...patterns].join('\n')}\n`);
}

/** `env`, with every git that runs in it, the agent's too, ignoring the files in `excludes`. */
export function withExcludesFile(env: Env, excludes: string): Env {
  const index = Number(env.GIT_CONFIG_COUNT ?? 0);
  return {
    ...env,
    GIT_CONFIG_COUNT: String(index + 1),
    [`GIT_CONFIG_KEY_${index}`]: 'core.excludesFile',
    [`GIT_CONFIG_VALUE_${index}`]: excludes,
  };
}
