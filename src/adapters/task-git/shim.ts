// The `git` on a task's `PATH`. Worktrees share their repository's stash and settings, so commands that touch those
// go to `src/task-git.ts`. Every other command that passes the guard, and every other repository, gets the real git.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import which from 'which';
import type { Env } from '../../domain/process';
import { shellQuote } from '../../domain/text';
import { commandsFolder, TASK_GIT_COMMAND, writeCommand } from '../../home/cli-on-path';
import { shortHash } from '../../system/hash';
import { inHome } from '../../system/paths';
import { exec } from '../../system/processes/exec';
import { ghScript, guardScript } from './guard';
import { withOwnSettings } from './settings';

interface Shim {
  gitDir: string;
  /** Where the real git keeps its own programs. */
  execPath: string;
  /** What it is told instead. */
  innerPath: string;
  /** Changes to git's settings go to a file of the checkout's own, and the guard is on. */
  sandboxed: boolean;
  /** The folder of the shim's files. */
  folder: string;
}

// Reading a setting is frequent, and needs no help.
const SETTINGS_COMMANDS = `config) case " $* " in
  *' --local '*) layby_ours=1 ;; *' --get'* | *' -l '* | *' --list '* | *' --path '*) ;; *) layby_ours=1 ;; esac ;;
submodule) layby_ours=1 ;;`;

/** `layby_options` counts the arguments before git's command. The prefix keeps clear of the caller's variables. */
const script = (
  { gitDir, execPath, innerPath, sandboxed, folder }: Shim,
  git: string,
  prelude = '',
): string => `${prelude}
layby_options=0 layby_value= layby_command= layby_ours=
for layby_arg; do
  case $layby_value:$layby_arg in
  1:*) layby_value= ;;
  :-[Cc] | :--git-dir | :--work-tree | :--namespace | :--config-env | :--attr-source) layby_value=1 ;;
  :--exec-path) [ "$GIT_EXEC_PATH" != ${shellQuote(innerPath)} ] || GIT_EXEC_PATH=${shellQuote(execPath)} ;;
  :-*) ;;
  *) layby_command=$layby_arg; break ;;
  esac
  layby_options=$((layby_options + 1))
done
case "$* " in *[\\ =./^]stash[\\ @^~:.]* | stash\\ *) layby_ours=1 ;; esac
case $layby_command in ${sandboxed ? SETTINGS_COMMANDS : ''} esac
ask() {
  layby_left=$layby_options
  for layby_arg; do shift; [ $((layby_left -= 1)) -lt 0 ] || set -- "$@" "$layby_arg"; done
  ${shellQuote(git)} "$@" $layby_query 2>/dev/null </dev/null
}
in_repository() {
  layby_query='rev-parse --path-format=absolute --git-common-dir'
  [ "$(ask "$@")" -ef ${shellQuote(gitDir)} ]
}
${sandboxed ? guardScript(folder, git) : ''}
if [ -n "$layby_ours" ] && [ -n "$layby_command" ] && in_repository "$@"; then
  exec ${[join(commandsFolder(), TASK_GIT_COMMAND), git, execPath, inHome(), String(sandboxed)].map(shellQuote).join(' ')} "$layby_options" "$@"
fi
exec ${shellQuote(git)} "$@"`;

/**
 * Git puts the folder of its own programs first on the `PATH` of hooks and aliases, and that has a `git`. So it is
 * told of another folder, whose `git` is a shim too, and finds its programs further along the `PATH`.
 */
function writeInnerShim(shim: Shim, git: string): void {
  const { innerPath, execPath } = shim;
  const inner = join(execPath, 'git');
  writeCommand(join(innerPath, 'git'), script(shim, existsSync(inner) ? inner : git));
  // `git subtree` looks for this one by its full path.
  writeCommand(join(innerPath, 'git-sh-setup'), `. ${shellQuote(join(execPath, 'git-sh-setup'))}`);
}

/** Returns the folder to put on `PATH`. */
function writeShim(settings: Omit<Shim, 'innerPath' | 'folder'>, git: string, gh: string | null): string {
  const folder = join(commandsFolder(), `git-${shortHash(JSON.stringify([settings, git, gh]), 12)}`);
  const [bin, innerPath] = [join(folder, 'bin'), join(folder, 'libexec')];
  const shim = { ...settings, innerPath, folder };
  writeInnerShim(shim, git);
  const [entry, execPath] = [`${bin}${delimiter}`, shim.execPath].map(shellQuote);
  // The real program may be a wrapper that looks for the next one on `PATH`, and must not find this one again.
  const leavePath = `while case $PATH in *${entry}*) ;; *) false ;; esac; do PATH=\${PATH%%${entry}*}\${PATH#*${entry}}; done`;
  const prelude = `${leavePath}
case $GIT_EXEC_PATH in '' | ${execPath}) export GIT_EXEC_PATH=${shellQuote(innerPath)} PATH=${execPath}:"$PATH" ;; esac`;
  writeCommand(join(bin, 'git'), script(shim, git, prelude));
  if (gh) writeCommand(join(bin, 'gh'), `${leavePath}\n${ghScript(gh)}`);
  return bin;
}

export interface TaskGitRequest {
  gitDir: string;
  cwd: string;
  /** The program runs in a sandbox, where the repository's settings are read-only. */
  sandboxed: boolean;
}

/** `env` with the task's `git` first on its `PATH`, unless that has no git that works. */
export async function withTaskGit(env: Env, { gitDir, cwd, sandboxed }: TaskGitRequest): Promise<Env> {
  const path = env.PATH ?? '/usr/bin:/bin';
  // This git is run here, outside any sandbox, so it must not be one that the task has made.
  const outside = path.split(delimiter).filter((entry) => entry.startsWith('/') && !entry.startsWith(inHome('/')));
  const find = (name: string): string | null => which.sync(name, { path: outside.join(delimiter), nothrow: true });
  const git = find('git');
  const execPath = git && (await exec(git, ['--exec-path'], { env, cwd: '/' })).stdout.trim();
  if (!git || !execPath || !existsSync(execPath)) return env;
  const bin = writeShim({ gitDir, execPath, sandboxed }, git, sandboxed ? find('gh') : null);
  return { ...(sandboxed ? withOwnSettings(env, cwd) : env), LAYBY_CHECKOUT: cwd, PATH: `${bin}${delimiter}${path}` };
}
