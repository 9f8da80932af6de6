// Exclude files: they make git ignore paths in one worktree without changing the repository.
import { join } from 'node:path';
import type { Env } from '../../domain/process';
import { readText, writeAtomic } from '../../system/files';
import { tryGit } from './git';

/** Writes to `file` the excludes in effect in `cwd`, usually the user's global ones, plus exactly these `paths`. */
export async function extendExcludes(cwd: string, env: Env, paths: string[], file: string): Promise<void> {
  const configured = (await tryGit(cwd, env, 'config', '--path', 'core.excludesFile')).stdout.trim();
  const current = configured || join(env.XDG_CONFIG_HOME ?? join(env.HOME ?? '/', '.config'), 'git/ignore');
  const patterns = paths.map(excludePattern);
  writeAtomic(file, `${[readText(current) ?? '', ...patterns].join('\n')}\n`);
}

/** `env` with variables that give every git command these settings, over those in any file. */
export function withGitSettings(env: Env, settings: Record<string, string>): Env {
  const first = Number(env.GIT_CONFIG_COUNT ?? 0);
  const variables = Object.entries(settings).flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...env, ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + Object.keys(settings).length) };
}

/** `env` with variables that make every git command, including the agent's, ignore the files in `excludes`. */
export const withExcludesFile = (env: Env, excludes: string): Env =>
  withGitSettings(env, { 'core.excludesFile': excludes });

/** The pattern for exactly this path. A pattern cannot hold a line break, so a wildcard stands for one. */
export const excludePattern = (path: string): string => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}`;
