// Runs the repository's commit hooks, as confined as `check`. The commits themselves are made outside, where a signer works.

import { join } from 'node:path';
import { refusedWrite } from '../../../adapters/confinement/refused-write';
import { git, gitWithInput } from '../../../adapters/git/git';
import type { CommitHooks } from '../../../adapters/git/hooks';
import { adminDirOf } from '../../../adapters/git/worktree';
import { lastValidConfig } from '../../../config/home-config';
import type { Env } from '../../../domain/process';
import type { StepInput } from '../../../domain/task/activity-inputs';
import { taskFile } from '../../../home/task-files';
import { makeDir, readText, writeUnsynced } from '../../../system/files';
import { exec } from '../../../system/processes/exec';
import { endMarkedProcesses, markEnv } from '../../../system/processes/marks';
import { scriptLaunch, shellArgv } from '../runs/scripts';

export interface HookRefusal {
  hook: string;
  output: string;
}

export class HookRunner {
  constructor(
    private readonly input: StepInput,
    private readonly hooks: CommitHooks,
    private readonly env: Env,
    private readonly signal?: AbortSignal,
  ) {}

  get hasPreCommit(): boolean {
    return this.hooks['pre-commit'] !== undefined;
  }

  preCommit(): Promise<HookRefusal | undefined> {
    return this.run('pre-commit');
  }

  /** The first of `messages` that the hooks take, as they have rewritten it; or else why they refused the first. */
  async acceptMessage(messages: string[], isNew: boolean): Promise<string | HookRefusal> {
    let first: HookRefusal | undefined;
    for (const message of messages) {
      let outcome = await this.tryMessage(message, isNew);
      if (typeof outcome !== 'string' && /sign(ed)?.?off|\bDCO\b/i.test(outcome.output))
        outcome = await this.tryMessage(await signOff(this.input.task.worktree, this.env, message), isNew);
      if (typeof outcome === 'string') return outcome;
      first ??= outcome;
    }
    return first as HookRefusal;
  }

  private async tryMessage(message: string, isNew: boolean): Promise<string | HookRefusal> {
    if (!this.hooks['commit-msg'] && !(isNew && this.hooks['prepare-commit-msg'])) return message;
    const file = join(adminDirOf(this.input.task.worktree), 'COMMIT_EDITMSG');
    writeUnsynced(file, message);
    const refusal =
      (isNew ? await this.run('prepare-commit-msg', file, 'message') : undefined) ??
      (await this.run('commit-msg', file));
    return refusal
      ? { ...refusal, output: `The message:\n\n${message}\n${refusal.output}` }
      : (readText(file) ?? message);
  }

  private async run(hook: keyof CommitHooks, ...args: string[]): Promise<HookRefusal | undefined> {
    const program = this.hooks[hook];
    if (!program) return undefined;
    const { id, worktree } = this.input.task;
    // Through a shell, since git also runs a hook that has no `#!` line.
    const request = {
      argv: [...shellArgv('"$0" "$@" 2>&1'), program, ...args],
      cwd: worktree,
      dir: makeDir(taskFile(id, 'hooks')),
      isHook: true,
    };
    const { argv, cwd, env } = await scriptLaunch(this.input, request);
    // A hook that outlived the last daemon must not run beside this one.
    await endMarkedProcesses(request.dir);
    const [command = '', ...rest] = argv;
    const ofGit = { GIT_EDITOR: ':', GIT_INDEX_FILE: join(adminDirOf(worktree), 'index'), ...markEnv(request.dir) };
    const options = { cwd, env: { ...env, ...ofGit }, signal: this.signal, timeoutMs: lastValidConfig().limits.check };
    const { code, stdout, stderr } = await exec(command, rest, options);
    this.signal?.throwIfAborted();
    const output = stdout + stderr;
    return code === 0 ? undefined : { hook, output: output + (refusedWrite(request.dir, output) ?? '') };
  }
}

export async function signOff(worktree: string, env: Env, message: string): Promise<string> {
  const committer = (await git(worktree, env, 'var', 'GIT_COMMITTER_IDENT')).replace(/>.*/, '>');
  const flags = ['--no-divider', '--if-exists=addIfDifferent', `--trailer=Signed-off-by: ${committer}`];
  return `${await gitWithInput(worktree, env, message, 'interpret-trailers', ...flags)}\n`;
}
