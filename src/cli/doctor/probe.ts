import type { Env } from '../../domain/process';
import { oneLine } from '../../domain/text';
import { exec } from '../../system/processes/exec';

const PATIENCE_MS = 20_000;

/** Runs a program to see whether it works. `said` is its first line. */
export async function probe(env: Env, program: string, ...args: string[]): Promise<{ code: number; said: string }> {
  const { code, stdout, stderr } = await exec(program, args, { env, timeoutMs: PATIENCE_MS });
  const output = code === 0 ? stdout || stderr : stderr || stdout;
  return { code, said: oneLine(output.trim().split('\n')[0] ?? '', 160) };
}
