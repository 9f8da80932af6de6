// The repository's commit hooks. layby's own git calls run none.
import { accessSync, constants } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import type { Env } from '../../domain/process';
import { gitAnswer } from './git';

/** `core.hooksPath` as the user has set it. */
async function configuredHooksPath(checkout: string, env: Env): Promise<string | undefined> {
  const values = await gitAnswer(checkout, env, 'config', '-z', '--type=path', '--get-all', 'core.hooksPath');
  // The last value is the one with which layby switches hooks off.
  return values?.split('\0').slice(0, -1).at(-2);
}

/** The hooks' folder as a path in the checkout, if it lies there. Husky generates it, so a new worktree lacks it. */
export async function hooksInCheckout(checkout: string, env: Env): Promise<string | undefined> {
  const path = await configuredHooksPath(checkout, env);
  return path && !isAbsolute(path) && !/^\.(\.|git)(\/|$)/.test(path) ? join(path) : undefined;
}

export const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg'] as const;
export type CommitHooks = Partial<Record<(typeof COMMIT_HOOKS)[number], string>>;

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The programs that `git commit` would run in the worktree, or else in the user's checkout `repo`. */
export async function findCommitHooks(worktree: string, env: Env, repo: string, gitDir: string): Promise<CommitHooks> {
  const path = (await configuredHooksPath(worktree, env)) ?? join(gitDir, 'hooks');
  const programOf = (name: string): string | undefined =>
    [worktree, repo].map((checkout) => resolve(checkout, path, name)).find(isExecutable);
  return Object.fromEntries(COMMIT_HOOKS.map((name) => [name, programOf(name)]).filter(([, file]) => file));
}
