// Forking the daemon blocks it for longer than most git calls take, so shells are started ahead, while it is quiet.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { shellQuote } from '../../domain/text';
import { formatDuration, MINUTE } from '../../domain/time';
import type { Env } from '../../home/environments';
import type { ExecResult } from './exec';
import { identify } from './identity';
import { signalProcess } from './sweep';

export type Shell = ChildProcessWithoutNullStreams;

export interface Script {
  script: string;
  args: string[];
  cwd: string;
  env: Env;
}

const SPARES = 4;
const QUIET_MS = 50;
// The names that any shell exports as given. It refuses others, or gives them a meaning of its own.
const EXPORTABLE = /^(?!(E?UID|PPID|IFS|OPTIND|SHELLOPTS|BASH\w*)$)[A-Za-z_]\w*$/;

const spares = new Set<Shell>();
let restocking: NodeJS.Timeout | undefined;

const handlesOf = (shell: Shell): { ref(): unknown; unref(): unknown }[] => [
  shell,
  ...(shell.stdio.slice(0, 3) as Socket[]),
];

/** A shell that leads a session of its own and waits for its script. It ends with this process if none comes. */
function startShell(env: Env): Shell {
  const shell = spawn('/bin/sh', [], { cwd: '/', env, detached: true });
  const forget = (): void => void spares.delete(shell);
  shell.on('error', forget).on('exit', forget);
  shell.stdin?.on('error', forget);
  return shell;
}

function restock(): void {
  if (spares.size >= SPARES) return;
  const shell = startShell({});
  if (shell.pid === undefined) return;
  for (const handle of handlesOf(shell)) handle.unref();
  spares.add(shell);
  // One at a time, so that a call which comes meanwhile waits for one fork at most.
  restocking = setTimeout(restock, 1).unref();
}

export const exporting = (env: Env): string =>
  Object.entries(env)
    .map(([name, value]) => `export ${name}=${shellQuote(value)}`)
    .join('; ');

/** Starts `script` with no input. The environment travels by pipe, where other users cannot read it. */
export function inShell({ script, args, cwd, env }: Script): Shell {
  const [spare] = Object.keys(env).every((name) => EXPORTABLE.test(name)) ? spares : [];
  const shell = spare ?? startShell(env);
  if (spare && spares.delete(spare)) for (const handle of handlesOf(spare)) handle.ref();
  const lines = [
    exporting(spare ? env : {}),
    `cd -- ${shellQuote(cwd)} || exit`,
    `set -- ${args.map(shellQuote).join(' ')}`,
    script,
  ];
  // The braces keep a script that was cut short, by this process's death, from running at all.
  shell.stdin.end(`{\n${lines.join('\n')}\n} </dev/null\n`);
  clearTimeout(restocking);
  restocking = setTimeout(restock, QUIET_MS).unref();
  return shell;
}

const LONGEST_MS = 10 * MINUTE;

function giveUpOn(shell: Shell): ExecResult {
  const leader = shell.exitCode === null && shell.signalCode === null && identify(shell.pid as number);
  if (leader) signalProcess(leader, 'SIGTERM', true);
  // A child that left the group may still hold the pipes.
  shell.stdout.destroy();
  shell.stderr.destroy();
  return { code: -1, stdout: '', stderr: `It ran for more than ${formatDuration(LONGEST_MS)}.` };
}

/** Runs a short script and gives its output. The caller reads `code`, which is -1 for a script that was ended. */
export function outputOfShell(script: Script): Promise<ExecResult> {
  return new Promise((resolve, reject) => {
    const shell = inShell(script);
    const limit = setTimeout(() => resolve(giveUpOn(shell)), LONGEST_MS);
    Promise.all([once(shell, 'exit'), text(shell.stdout), text(shell.stderr)])
      .finally(() => clearTimeout(limit))
      .then(([[code], stdout, stderr]) => resolve({ code: code ?? -1, stdout, stderr }), reject);
  });
}
