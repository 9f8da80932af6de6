import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import type { Env } from '../domain/process';
import { shellQuote } from '../domain/text';
import { exitCodeOf } from './action';
import { clearLiveLine } from './terminal';

// The shell reads variables from the pipe, and runs the command only if the final `GO` line arrives.
const GATE = `all=; while IFS= read -r line <&3; do [ "$line" = "$0" ] && { eval "$all"; exec "$@" 3<&-; }; all="$all$line
"; done; exit 125`;
const GO = 'layby';

export interface GatedCommand {
  /** The command's pid, known before it starts. */
  pid: number;
  /** Starts the command with these extra variables, and returns its exit code. */
  run(env: Env): Promise<number>;
}

/**
 * A user's command, spawned but held back. A grant can then follow its pid from the first instant, so there is no
 * moment at which killing this process frees a lock whose command runs; and a hand-over costs no fork.
 */
export function gateCommand(argv: string[], inherited: NodeJS.ProcessEnv = process.env): GatedCommand {
  const child = spawn('/bin/sh', ['-c', GATE, GO, ...argv], { env: inherited, stdio: [0, 1, 2, 'pipe'] });
  const gate = (child.stdio[3] as Writable).on('error', () => {});
  const exited = new Promise<number>((resolve) =>
    child.once('exit', (code, signal) => resolve(signal ? exitCodeOf(signal) : (code ?? 1))),
  );
  return {
    pid: child.pid as number,
    run(env) {
      clearLiveLine();
      const exports = Object.entries(env).map(([key, value]) => `export ${key}=${shellQuote(value)}\n`);
      gate.end(`${exports.join('')}${GO}\n`);
      // A terminal sends Ctrl-C to the command itself; a second one could cut its clean-up short.
      const fromTerminal = (require('node:tty') as typeof import('node:tty')).isatty(0);
      process.on('SIGINT', () => fromTerminal || child.kill('SIGINT'));
      for (const signal of ['SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
      return exited;
    },
  };
}
