// Carries out the git commands that a task's `git` hands over; see adapters/task-git/shim.ts.

import { relative, sep } from 'node:path';
import { realPathOf } from './adapters/agents/sandbox/real-path';
import { RealGit, Refusal } from './adapters/task-git/real-git';
import { config, submodule } from './adapters/task-git/settings';
import { namingOwnStash, stash } from './adapters/task-git/stash';
import { messageOf } from './domain/errors';
import type { Env } from './domain/process';

const [program = '', execPath = '', home = '', ownSettings, optionCount, ...words] = process.argv.slice(2);
const options = words.slice(0, Number(optionCount));
const [command = '', ...args] = words.slice(options.length);

const asCalled = new RealGit(program, options, process.env as Env);
// The git commands that this one starts do not come back here.
const git = asCalled.with({ GIT_EXEC_PATH: execPath });

/** Whether the command is aimed at a checkout that layby made, other than another task's worktree. */
function inOwnCheckout(): boolean {
  const root = git.tryRead('rev-parse', '--show-toplevel');
  if (!root || git.folder('--git-dir') === git.folder('--git-common-dir')) return false;
  const { LAYBY_CHECKOUT, LAYBY_TASK } = process.env;
  if (LAYBY_CHECKOUT && realPathOf(LAYBY_CHECKOUT) === root) return true;
  // Tools such as tox clear the variables.
  const [folder, id] = relative(realPathOf(home), root).split(sep);
  return folder !== '..' && (folder !== 'worktrees' || id === (LAYBY_TASK ?? id));
}

async function main(): Promise<number> {
  if (command === 'stash') {
    if (inOwnCheckout()) return stash(git, args);
    throw new Refusal("A task can use `git stash` only in its own worktree: elsewhere the stash is somebody else's.");
  }
  if (ownSettings === 'true' && ['config', 'submodule'].includes(command) && inOwnCheckout())
    return command === 'config' ? config(git, args) : submodule(git, args);
  return asCalled.run(command, ...namingOwnStash(git, command, args));
}

main().then(
  (code) => {
    process.exitCode = code;
  },
  (error) => {
    console.error(`error: ${messageOf(error)}`);
    process.exitCode = 1;
  },
);
