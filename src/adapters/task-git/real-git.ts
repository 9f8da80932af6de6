import { type StdioOptions, spawnSync } from 'node:child_process';
import { constants } from 'node:os';
import type { Env } from '../../domain/process';

/** Ends the command with this message, as git would. */
export class Refusal extends Error {}

/** The real git, called as the task called it: with its options, its terminal and its hooks. */
export class RealGit {
  constructor(
    private readonly program: string,
    /** What came before the command, such as `-C` and `-c`. */
    private readonly options: string[],
    private readonly env: Env,
  ) {}

  with(env: Env): RealGit {
    return new RealGit(this.program, this.options, { ...this.env, ...env });
  }

  private spawn(args: string[], stdio: StdioOptions): { code: number; stdout: string; stderr: string } {
    const options = { env: this.env, stdio, encoding: 'utf8', maxBuffer: Number.POSITIVE_INFINITY } as const;
    const { status, signal, stdout, stderr, error } = spawnSync(this.program, [...this.options, ...args], options);
    if (error) throw new Refusal(error.message);
    return { code: status ?? 128 + constants.signals[signal ?? 'SIGKILL'], stdout, stderr };
  }

  /** Runs a command whose output is the caller's, and returns its exit code. */
  run(...args: string[]): number {
    return this.spawn(args, 'inherit').code;
  }

  /** A command's output; undefined if it failed. */
  tryRead(...args: string[]): string | undefined {
    const { code, stdout } = this.spawn(args, 'pipe');
    return code === 0 ? stdout.replace(/\n$/, '') : undefined;
  }

  read(...args: string[]): string {
    const { code, stdout, stderr } = this.spawn(args, 'pipe');
    if (code !== 0) throw new Refusal(stderr.trim().replace(/^(?:fatal|error): /, ''));
    return stdout.replace(/\n$/, '');
  }

  /** What `git rev-parse` says of a folder, such as `--git-dir`. */
  folder(option: string): string {
    return this.read('rev-parse', '--path-format=absolute', option);
  }
}
