import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { outputOf, tryGit } from './git';

export interface Checkout {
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

/** The user's checkout that holds `cwd`. */
export async function inspectCheckout(cwd: string, env: Env): Promise<Checkout> {
  const args = ['--path-format=absolute', '--show-toplevel', '--git-common-dir', 'HEAD', '--abbrev-ref', 'HEAD'];
  const [root = '', gitDir = '', head = '', branch = ''] = (await revParse(cwd, env, ...args)).split('\n');
  return { root, gitDir, head, branch: branch === 'HEAD' ? head : branch };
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
