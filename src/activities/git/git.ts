import { LaybyError } from '../../domain/errors';
import { clip } from '../../domain/text';
import type { Env } from '../../home/environments';
import type { ExecResult } from '../process/exec';
import { outputOfShell, type Script } from '../process/shell';

// A hook may fail, prompt, or have been written by the agent whose work is being committed.
const NO_HOOKS = '-c core.hooksPath=/dev/null -c core.fsmonitor=false -c maintenance.auto=false';
// By default git gives a loose object or a ref its name before its content is on the disk. Git before 2.36 ignores this.
const SYNCED = '-c core.fsync=all -c core.fsyncMethod=batch';

/** Runs a shell script whose `git` has no hooks or prompts; the caller reads `code`. */
export const runGitScript = ({ script, env, ...rest }: Script): Promise<ExecResult> =>
  outputOfShell({
    ...rest,
    script: `git() { command git ${NO_HOOKS} ${SYNCED} "$@"; }\n${script}`,
    env: { ...env, GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0' },
  });

export const gitScript = (cwd: string, env: Env, script: string, ...args: string[]): Promise<ExecResult> =>
  runGitScript({ cwd, env, script, args });

export const tryGit = (cwd: string, env: Env, ...args: string[]): Promise<ExecResult> =>
  gitScript('/', env, 'git -C "$@"', cwd, ...args);

/** A result's output without its last line feed; throws with git's own words if it failed. */
export function outputOf({ code, stdout, stderr }: ExecResult, what: string): string {
  if (code === 0) return stdout.replace(/\n$/, '');
  const cause = code === 127 ? 'git is not on PATH' : clip(stderr.trim() || stdout.trim(), 1000);
  throw new LaybyError('invalid', `${what} failed: ${cause}`, { code: 'GIT_FAILED' });
}

export const git = async (cwd: string, env: Env, ...args: string[]): Promise<string> =>
  outputOf(await tryGit(cwd, env, ...args), `git ${args[0]}`);

/** Shell that lets a commit succeed for a user with no git identity. */
export const ENSURE_IDENTITY = `git var GIT_COMMITTER_IDENT >/dev/null 2>&1 ||
export GIT_AUTHOR_NAME=layby GIT_AUTHOR_EMAIL=layby@localhost GIT_COMMITTER_NAME=layby GIT_COMMITTER_EMAIL=layby@localhost`;
