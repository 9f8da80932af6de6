// Short shell scripts, each in a process group of its own, so that a signer or a filter that hangs ends with it.
import { AsyncLocalStorage } from 'node:async_hooks';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { shellQuote } from '../../domain/text';
import { formatDuration, MINUTE } from '../../domain/time';
import type { Env } from '../../home/environments';
import type { ExecResult } from './exec';
import { commandLine } from './identity';
import { mark, markedProcesses } from './sweep';

export interface Script {
  script: string;
  args: string[];
  cwd: string;
  env: Env;
  limitMs?: number;
}

/** Whom the scripts that some work starts belong to. Once `signal` has aborted, no more of them start. */
export const scriptOwner = new AsyncLocalStorage<{ label: string; signal: AbortSignal }>();

const LONGEST_MS = 10 * MINUTE;
// Time for git to remove its lock files.
const GRACE_MS = 500;

async function endGroup(leader: number): Promise<void> {
  try {
    process.kill(-leader, 'SIGTERM');
    await sleep(GRACE_MS);
    process.kill(-leader, 'SIGKILL');
  } catch {
    // The group is empty.
  }
}

/** Ends an owner's scripts, an earlier daemon's too. A key agent that one has started left its group, and stays. */
export async function endScripts(label: string): Promise<void> {
  const leaders = markedProcesses(label).filter(({ pid }) => commandLine(pid).includes(label));
  await Promise.all(leaders.map(({ pid }) => endGroup(pid)));
}

/** Runs a short script and gives its output. The caller reads `code`, which is -1 for a script that was ended. */
export function outputOfShell({ script, args, cwd, env, limitMs = LONGEST_MS }: Script): Promise<ExecResult> {
  return new Promise((resolve, reject) => {
    const owner = scriptOwner.getStore();
    owner?.signal.throwIfAborted();
    const shell = spawn(
      '/bin/sh',
      ['-c', `cd -- ${shellQuote(cwd)} || exit\n${script}`, owner?.label ?? 'sh', ...args],
      {
        cwd: '/',
        env: { ...env, ...(owner && mark(owner.label)) },
        detached: true,
        stdio: ['ignore', 'pipe', 'pipe'],
      },
    );
    const limit = setTimeout(() => {
      resolve({ code: -1, stdout: '', stderr: `It ran for more than ${formatDuration(limitMs)}.` });
      void endGroup(shell.pid as number);
      // A child that left the group may still hold the pipes.
      shell.stdout.destroy();
      shell.stderr.destroy();
    }, limitMs);
    Promise.all([once(shell, 'exit'), text(shell.stdout), text(shell.stderr)])
      .finally(() => clearTimeout(limit))
      .then(([[code], stdout, stderr]) => resolve({ code: code ?? -1, stdout, stderr }), reject);
  });
}
