import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { join } from 'node:path';
import { daemonShellArgs } from '../daemon/launch';
import { MALLOC_ENV } from '../daemon/tuning';
import { type Failure, LaybyError, messageOf } from '../domain/errors';
import type { Env } from '../domain/process';
import { liveDaemon } from '../home/daemon-lock';
import { BUILD, missingBuildPath } from '../system/build';
import { diskIsFull, makeDir, openLog, readOrDiscard, readTail, readText } from '../system/files';
import { INDEPENDENT_ENV } from '../system/processes/family';
import { untagged } from '../system/processes/limit-tag';

// An agent may be the one that restarts the daemon, so the daemon gets only what it needs to find its tools,
// to download Temporal and to reach the desktop.
const INHERITED_VARIABLES =
  /^(PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|LAYBY_TEMPORAL_BIN|LAYBY_TEST_PS|(HTTPS?|NO)_PROXY|\w*(CA_BUNDLE|CA_CERTS|SSL_CERT_\w+)|DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR)$/i;

export const daemonEnv = (env: Env, home: string): Env => ({
  ...Object.fromEntries(Object.entries(env).filter(([key]) => INHERITED_VARIABLES.test(key))),
  LAYBY_HOME: home,
});

/** The cluster's API key, which only the daemon's own process gets. Parsing the file here would slow every start. */
export function apiKeyEnv(env: Env, home: string): Env {
  const variable = /^[^#\n]*\bapi_key_env["']?\s*:\s*["']?(\w+)/m.exec(readText(join(home, 'config.yaml')) ?? '')?.[1];
  return Object.fromEntries(Object.entries(env).filter(([key]) => key === variable));
}

/** Brings a home's daemon up. Call `ensure` until the socket answers. */
export class Starter {
  private child?: ChildProcess;
  private explainAt = Date.now() + 4000;

  constructor(
    private readonly home: string,
    private readonly env: Env,
  ) {}

  /** Starts a daemon unless one is alive. Throws the cause if the last one that it started failed. */
  ensure(): void {
    const { child, home } = this;
    if (Date.now() > this.explainAt && process.stderr.isTTY) {
      console.error('Starting the daemon. Its first start may have to install Temporal.');
      this.explainAt = Number.POSITIVE_INFINITY;
    }
    if (child && child.exitCode === null && child.signalCode === null) return;
    this.child = undefined;
    if (child?.exitCode) {
      // On a full disk, the daemon may not have been able to record why it failed.
      if (diskIsFull(home)) {
        const message = `The daemon cannot start, because the disk of ${home} is full; free some space.`;
        throw new LaybyError('unreachable', message, { code: 'DISK_FULL' });
      }
      const failure = child.exitCode > 1 ? readOrDiscard<Failure>(join(home, 'failure.json')) : undefined;
      const message = `The daemon did not start: ${readTail(join(home, 'daemon.log'), 600)}`;
      throw LaybyError.from(failure ?? { kind: 'unreachable', message, recovery: 'layby doctor' });
    }
    try {
      if (liveDaemon(home)) return;
      const missing = missingBuildPath(BUILD);
      if (missing) throw new Error(`${missing} has gone; run a layby that is installed.`);
      const output = openLog(join(makeDir(home), 'daemon.log'));
      const [program = '', ...args] = untagged(['/bin/sh', ...daemonShellArgs(home)]);
      this.child = spawn(program, args, {
        env: { ...daemonEnv(this.env, home), ...apiKeyEnv(this.env, home), ...MALLOC_ENV, ...INDEPENDENT_ENV },
        cwd: home,
        detached: true,
        stdio: ['ignore', output, output],
      });
      this.child.unref();
      closeSync(output);
    } catch (error) {
      throw new LaybyError('unreachable', `The daemon cannot start in ${home}: ${messageOf(error)}`);
    }
  }
}
