// Short helper programs, each in a process group of its own, so that a signer or a filter that hangs ends with it.

import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Env } from '../../domain/process';
import { formatDuration, MINUTE } from '../../domain/time';
import { errorCode } from '../files';

export interface ExecOptions {
  cwd?: string;
  env?: Env;
  input?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Only this much output is needed. A program that has printed it is ended, and counts as successful. */
  firstBytes?: number;
}

export interface ExecResult {
  /** 127 when the program could not be started; -1 when it was ended. */
  code: number;
  stdout: string;
  stderr: string;
}

const MAX_OUTPUT_BYTES = 256 * 2 ** 20;
// Time for git to remove its lock files.
const GRACE_MS = 500;

export async function endProcessGroup(leader: number): Promise<void> {
  try {
    process.kill(-leader, 'SIGTERM');
    await sleep(GRACE_MS);
    process.kill(-leader, 'SIGKILL');
  } catch {
    // The group is empty.
  }
}

/** Runs a program and gives its output. It does not throw: the caller reads `code`. */
export function exec(program: string, args: string[], options: ExecOptions = {}): Promise<ExecResult> {
  const { cwd, env, input, timeoutMs = 10 * MINUTE, signal, firstBytes } = options;
  return new Promise((resolve) => {
    const child = spawn(program, args, { cwd, env, detached: true });
    const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    const sizes = { stdout: 0, stderr: 0 };

    function finish(code: number, cause = ''): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      const stdout = Buffer.concat(output.stdout).subarray(0, firstBytes).toString();
      resolve({ code, stdout, stderr: Buffer.concat(output.stderr).toString() + cause });
    }

    function stop(code: number, cause?: string): void {
      finish(code, cause);
      if (child.pid) void endProcessGroup(child.pid);
      // A child that left the group may still hold the pipes.
      child.stdout.destroy();
      child.stderr.destroy();
    }

    const abort = (): void => stop(-1, 'It was stopped.');
    const timer = setTimeout(() => stop(-1, `It ran for more than ${formatDuration(timeoutMs)}.`), timeoutMs);
    child.once('error', (error) =>
      finish(['ENOENT', 'EACCES'].includes(errorCode(error) ?? '') ? 127 : -1, error.message),
    );
    // Without free descriptors it has no pipes, and the error follows.
    if (!child.stdout) return;
    child.once('close', (code) => finish(code ?? -1));
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].on('data', (chunk: Buffer) => {
        output[name].push(chunk);
        sizes[name] += chunk.length;
        if (firstBytes !== undefined && sizes.stdout >= firstBytes) stop(0);
        else if (sizes[name] > MAX_OUTPUT_BYTES) stop(-1, 'It printed too much.');
      });
    }
    // A program may exit without reading its input.
    child.stdin.on('error', () => {}).end(input);
    if (signal?.aborted) abort();
    else signal?.addEventListener('abort', abort);
  });
}
