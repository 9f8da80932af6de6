import type { Env } from '../../domain/process';
import { oneLine } from '../../domain/text';
import { exec } from '../../system/processes/exec';

const PROBE_TIMEOUT_MS = 20_000;

/** Runs a program to see whether it works. `said` is the first line of its output. */
export async function probe(env: Env, program: string, ...args: string[]): Promise<{ code: number; said: string }> {
  const { code, stdout, stderr } = await exec(program, args, { env, timeoutMs: PROBE_TIMEOUT_MS });
  const output = code === 0 ? stdout || stderr : stderr || stdout;
  return { code, said: oneLine(output.trim().split('\n')[0] ?? '', 160) };
}
