// Exclude files: they make git ignore paths in one worktree without changing the repository.
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import { readText, writeAtomic } from '../../system/files';
import { tryGit } from './git';

/** Writes to `file` the excludes in effect in `cwd`, usually the user's global ones, plus exactly these `paths`. */
export async function extendExcludes(cwd: string, env: Env, paths: string[], file: string): Promise<void> {
  const configured = (await tryGit(cwd, env, 'config', '--path', 'core.excludesFile')).stdout.trim();
  const current = configured || join(env.XDG_CONFIG_HOME ?? join(env.HOME ?? '/', '.config'), 'git/ignore');
  // A pattern cannot hold a line break, so a wildcard stands for one.
  const patterns = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}`);
  writeAtomic(file, `${[readText(current) ?? '', ...patterns].join('\n')}\n`);
}

/** `env` with variables that make every git command, including the agent's, ignore the files in `excludes`. */
export function withExcludesFile(env: Env, excludes: string): Env {
  const index = Number(env.GIT_CONFIG_COUNT ?? 0);
  return {
    ...env,
    GIT_CONFIG_COUNT: String(index + 1),
    [`GIT_CONFIG_KEY_${index}`]: 'core.excludesFile',
    [`GIT_CONFIG_VALUE_${index}`]: excludes,
  };
}
