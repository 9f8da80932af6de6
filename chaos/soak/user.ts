import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { call } from '../../src/client/call';
import type { Input, OperationName, Output } from '../../src/operations';
import { CLI, type RunOptions, type World } from '../../test/support/world';

/** For any one step. It is there to name what hangs, not to judge speed. */
export const PATIENCE_MS = 600_000;

/** Uses layby for hours. Unlike `World.run`, it keeps nothing of a command that has ended. */
export class User {
  constructor(readonly world: World) {}

  call<N extends OperationName>(operation: N, input: Input<N>, { cwd, env }: RunOptions = {}): Promise<Output<N>> {
    return call(operation, input, {
      cwd: cwd ?? this.world.repo,
      env: { ...this.world.env, ...env },
      deadline: Date.now() + PATIENCE_MS,
      signal: AbortSignal.timeout(PATIENCE_MS),
    }).catch((error) => {
      throw new Error(`${operation} ${JSON.stringify(input)}: ${error.message}`);
    });
  }

  /** Runs a command that must succeed. */
  async run(args: string[], cwd: string = this.world.repo): Promise<void> {
    await promisify(execFile)(process.execPath, [CLI, ...args], { cwd, env: this.world.env, timeout: PATIENCE_MS });
  }
}
