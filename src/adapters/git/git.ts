import { AsyncLocalStorage } from 'node:async_hooks';
import { cpSync, existsSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { clip } from '../../domain/text';
import { unlessMissing } from '../../system/files';
import type { ExecOptions, ExecResult } from '../../system/processes/exec';
import { endProcessGroup, exec } from '../../system/processes/exec';
import { commandLine } from '../../system/processes/identity';
import { markEnv, markedProcesses } from '../../system/processes/marks';

const SETTINGS = [
  // A hook may fail, prompt, or have been written by the agent whose work is being committed.
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'maintenance.auto=false',
  // A stash that does not apply again would be put among the user's.
  'merge.autoStash=false',
  // Submodules are updated in a step of their own, from the user's copies.
  'submodule.recurse=false',
  // By default git renames a loose object or ref into place before syncing it to disk. Git before 2.36 ignores this.
  'core.fsync=all',
  'core.fsyncMethod=batch',
];

/** The owner of the git commands started in this async context. Once `signal` aborts, no more of them start. */
export const gitOwner = new AsyncLocalStorage<{ label: string; signal: AbortSignal }>();

/** Kills an owner's git commands, even an earlier daemon's. A key agent they started left the group, so survives. */
export async function killGitCommands(label: string): Promise<void> {
  const leaders = markedProcesses(label).filter(({ pid }) => commandLine(pid).includes(label));
  await Promise.all(leaders.map(({ pid }) => endProcessGroup(pid)));
}

/** While codex runs a command, a git folder has an empty `.git` of its own. */
export function isGitFolder(path: string): boolean {
  const has = (name: string): boolean => existsSync(join(path, name));
  return (
    ['HEAD', 'objects', 'refs'].every(has) &&
    !has('.git/HEAD') &&
    !statSync(join(path, '.git'), { throwIfNoEntry: false })?.isFile()
  );
}

/** Runs git with no hooks or prompts; the caller reads `code`. */
export async function runGit(cwd: string, env: Env, args: string[], options: ExecOptions = {}): Promise<ExecResult> {
  const owner = gitOwner.getStore();
  owner?.signal.throwIfAborted();
  const settings = [...SETTINGS, ...(owner ? [`layby.owner=${owner.label}`] : [])].flatMap((each) => ['-c', each]);
  const gitEnv = { GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', ...(owner && markEnv(owner.label)) };
  // Under `safe.bareRepository`, git does not discover a git folder; it has to be named.
  const place = ['-C', cwd, ...(isGitFolder(cwd) ? [`--git-dir=${cwd}`] : [])];
  return exec('git', [...place, ...settings, ...args], { ...options, cwd: '/', env: { ...env, ...gitEnv } });
}

export const tryGit = (cwd: string, env: Env, ...args: string[]): Promise<ExecResult> => runGit(cwd, env, args);

export const gitSucceeds = async (cwd: string, env: Env, ...args: string[]): Promise<boolean> =>
  (await runGit(cwd, env, args)).code === 0;

/** A result's output without its last line feed; throws with git's error message if it failed. */
export function outputOf({ code, stdout, stderr }: ExecResult, what: string): string {
  if (code === 0) return stdout.replace(/\n$/, '');
  const cause = code === 127 ? 'git is not on PATH' : clip(stderr.trim() || stdout.trim(), 1000);
  throw new LaybyError('invalid', `${what} failed: ${cause}`, { code: 'GIT_FAILED' });
}

const commandOf = (args: string[]): string => (args[0] === '-c' ? commandOf(args.slice(2)) : `git ${args[0]}`);

export const git = async (cwd: string, env: Env, ...args: string[]): Promise<string> =>
  outputOf(await tryGit(cwd, env, ...args), commandOf(args));

/** The paths that a command with `-z` lists. */
export const gitPaths = async (cwd: string, env: Env, ...args: string[]): Promise<string[]> =>
  (await git(cwd, env, ...args)).split('\0').filter(Boolean);

/** `env` with a fallback identity, so that a commit succeeds for a user who has configured none. */
export async function withIdentity(cwd: string, env: Env): Promise<Env> {
  if (await gitSucceeds(cwd, env, 'var', 'GIT_COMMITTER_IDENT')) return env;
  const [name, email] = ['layby', 'layby@localhost'];
  return {
    ...env,
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
  };
}

/** Runs `work` with an index of its own, which starts as a copy of the file `from`, or else empty. */
export async function withScratchIndex<T>(env: Env, work: (env: Env) => Promise<T>, from?: string): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'layby-index-'));
  try {
    const index = join(folder, 'index');
    // Git compares the index's mtime with those of the files in it.
    if (from) unlessMissing(() => cpSync(from, index, { preserveTimestamps: true }));
    return await work({ ...env, GIT_INDEX_FILE: index });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** `git` for a command that reads its standard input. */
export const gitWithInput = async (cwd: string, env: Env, input: string, ...args: string[]): Promise<string> =>
  outputOf(await runGit(cwd, env, args, { input }), commandOf(args));

/** A command's output; undefined if it failed or printed nothing. */
export async function gitAnswer(cwd: string, env: Env, ...args: string[]): Promise<string | undefined> {
  const { code, stdout } = await runGit(cwd, env, args);
  return (code === 0 && stdout.replace(/\n$/, '')) || undefined;
}

export const isConfigOn = async (cwd: string, env: Env, key: string): Promise<boolean> =>
  (await gitAnswer(cwd, env, 'config', '--type=bool', key)) === 'true';

const PATHS_PER_CALL = 500;

/** Splits paths so that no command line gets too long. */
export const inBatches = (paths: string[]): string[][] =>
  Array.from({ length: Math.ceil(paths.length / PATHS_PER_CALL) }, (_, index) =>
    paths.slice(index * PATHS_PER_CALL, (index + 1) * PATHS_PER_CALL),
  );
