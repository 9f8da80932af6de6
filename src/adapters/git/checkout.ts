import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { writeAtomic } from '../../system/files';
import { outputOf, tryGit } from './git';

export interface Checkout {
  /** In a bare repository, its git folder. */
  root: string;
  /** The git folder that all its worktrees share. */
  gitDir: string;
  /** The current branch, or the commit if none is checked out. */
  branch: string;
  head: string;
}

async function revParse(cwd: string, env: Env, ...args: string[]): Promise<string> {
  const result = await tryGit(cwd, { ...env, LC_ALL: 'C' }, 'rev-parse', ...args);
  if (/not a git repository|must be run in a work tree/.test(result.stderr)) {
    throw new LaybyError('invalid', `${cwd} is not in a git repository; go to one, or run \`git init\`.`, {
      code: 'NOT_A_REPOSITORY',
    });
  }
  if (/ambiguous argument 'HEAD'/.test(result.stderr)) {
    throw new LaybyError('invalid', 'This repository has no commit to start from; make a first commit.', {
      code: 'NO_COMMIT',
    });
  }
  return outputOf(result, 'git rev-parse');
}

export const rootOf = (cwd: string, env: Env): Promise<string> => revParse(cwd, env, '--show-toplevel');

/** The git folder that all worktrees of the repository at `cwd` share. */
export const gitDirOf = (cwd: string, env: Env): Promise<string> =>
  revParse(cwd, env, '--path-format=absolute', '--git-common-dir');

/** The user's checkout that holds `cwd`. */
export async function inspectCheckout(cwd: string, env: Env): Promise<Checkout> {
  const args = ['--path-format=absolute', '--git-common-dir', 'HEAD', '--is-bare-repository', '--abbrev-ref', 'HEAD'];
  const [gitDir = '', head = '', bare, branch = ''] = (await revParse(cwd, env, ...args)).split('\n');
  const root = bare === 'true' ? gitDir : await rootOf(cwd, env);
  return { root, gitDir, head, branch: branch === 'HEAD' ? head : branch };
}

/** Writes files of a commit into `folder`, for a repository that has no checkout. */
export async function exportFiles(
  gitDir: string,
  env: Env,
  commit: string,
  paths: string[],
  folder: string,
): Promise<void> {
  rmSync(folder, { recursive: true, force: true });
  for (const path of paths) {
    const { code, stdout } = await tryGit(gitDir, env, 'cat-file', 'blob', `${commit}:${path}`);
    if (code === 0) writeAtomic(join(folder, path), stdout);
  }
}

/** Resolves a branch or other revision to a commit; undefined if there is none. */
export async function resolveCommit(cwd: string, env: Env, name: string): Promise<string | undefined> {
  const { code, stdout } = await tryGit(
    cwd,
    env,
    'rev-parse',
    '--verify',
    '--quiet',
    '--end-of-options',
    `${name}^{commit}`,
  );
  return code === 0 ? stdout.trim() : undefined;
}
