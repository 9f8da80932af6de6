// A sandboxed task cannot write its repository's settings, but husky and `git submodule` need to. What they set goes
// to a file in the checkout's own git folder, which only the task's commands read.
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Env } from '../../domain/process';
import { withGitSettings } from '../git/excludes';
import { adminDirOf, hasWorktree } from '../git/worktree';
import type { RealGit } from './real-git';

const SCOPES = ['--local', '--worktree', '--global'];
const WRITES = /^--(?:add|replace-all|unset|unset-all|rename-section|remove-section)$/;
const WRITING_COMMANDS = ['set', 'unset', 'rename-section', 'remove-section'];
const OTHER_SOURCE = /^(?:-f|--file|--blob|--system)/;
const TAKES_VALUE = ['-t', '--type', '--default', '--comment', '--value', '--url'];

const ownFile = (adminDir: string): string => join(adminDir, 'layby', 'config');

/** `env` with the variables that make git read the own settings of the checkout `cwd`, and only there. */
export function withOwnSettings(env: Env, cwd: string): Env {
  if (!hasWorktree(cwd)) return env;
  const adminDir = realpathSync(adminDirOf(cwd));
  const pattern = adminDir.replace(/[\\*?[]/g, '\\$&');
  return withGitSettings(env, { [`includeIf.gitdir:${pattern}.path`]: ownFile(adminDir) });
}

function makeOwnFile(git: RealGit): string {
  const file = ownFile(git.folder('--git-dir'));
  mkdirSync(dirname(file), { recursive: true });
  return file;
}

function isWrite(args: string[]): boolean {
  const words = args.filter((arg, index) => !arg.startsWith('-') && !TAKES_VALUE.includes(args[index - 1] ?? ''));
  if (args.some((arg) => WRITES.test(arg)) || WRITING_COMMANDS.includes(words[0] ?? '')) return true;
  return words.length > 1 && words[0] !== 'get' && !args.some((arg) => arg.startsWith('--get'));
}

/** `git config`. */
export function config(git: RealGit, args: string[]): number {
  if (args.some((arg) => OTHER_SOURCE.test(arg))) return git.run('config', ...args);
  // The variable does what `--file` does, wherever that would have to stand among the arguments.
  const own = git.with({ GIT_CONFIG: makeOwnFile(git) });
  const unscoped = args.filter((arg) => !SCOPES.includes(arg));
  if (isWrite(args)) return own.run('config', ...unscoped);
  const lists = args.some((arg) => ['-l', '--list', 'list'].includes(arg));
  const isOwn = !lists && args.includes('--local') && own.tryRead('config', ...unscoped) !== undefined;
  return isOwn ? own.run('config', ...unscoped) : git.run('config', ...args);
}

const submoduleSettings = (git: RealGit, file: string): string[] =>
  git.tryRead('config', '--file', file, '-z', '--get-regexp', '^submodule\\.')?.split('\0').filter(Boolean) ?? [];

/** `git submodule` writes the shared settings directly, so it is shown a shared folder that has a copy of them. */
export function submodule(git: RealGit, args: string[]): number {
  const [shared, file] = [git.folder('--git-common-dir'), makeOwnFile(git)];
  const standIn = mkdtempSync(join(dirname(file), 'shared-'));
  try {
    for (const name of readdirSync(shared).filter((each) => each !== 'config' && !each.endsWith('.lock')))
      symlinkSync(join(shared, name), join(standIn, name));
    const copy = join(standIn, 'config');
    copyFileSync(join(shared, 'config'), copy);
    const before = submoduleSettings(git, copy);
    const code = git.with({ GIT_COMMON_DIR: standIn }).run('submodule', ...args);
    for (const setting of submoduleSettings(git, copy).filter((each) => !before.includes(each))) {
      const [key = '', ...value] = setting.split('\n');
      git.read('config', '--file', file, key, value.join('\n'));
    }
    return code;
  } finally {
    rmSync(standIn, { recursive: true, force: true });
  }
}
