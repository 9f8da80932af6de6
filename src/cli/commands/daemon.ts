import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { call } from '../../client/call';
import { apiKeyEnv, daemonEnv } from '../../client/starter';
import { SERVER_MARK } from '../../daemon/server/embedded-server';
import type { Env } from '../../domain/process';
import { setFields } from '../../domain/set-fields';
import { liveDaemon } from '../../home/daemon-lock';
import { refuseInsideTask } from '../../home/inside-task';
import { errorCode, readRange, writeAtomic } from '../../system/files';
import { inHome } from '../../system/paths';
import { isAlive } from '../../system/processes/identity';
import { endMarkedProcesses, signalProcess } from '../../system/processes/marks';
import { action, integer } from '../action';
import { print } from '../terminal';
import { waitFor } from '../waiting';

const STOP_TIMEOUT_MS = 10_000;

/** Ends the daemon and its server by pid, which works on a frozen daemon too. Returns whether one was running. */
export async function stopDaemon(): Promise<boolean> {
  if (!existsSync(inHome())) return false;
  try {
    // Tells waiters not to start it again.
    writeAtomic(inHome('stopped'), '');
  } catch (error) {
    // On a full disk they cannot start it anyway.
    if (errorCode(error) !== 'ENOSPC') throw error;
  }
  const daemon = liveDaemon();
  if (daemon) {
    const deadline = Date.now() + STOP_TIMEOUT_MS;
    signalProcess(daemon, 'SIGTERM');
    while (isAlive(daemon)) {
      if (Date.now() > deadline) signalProcess(daemon, 'SIGKILL');
      await sleep(10);
    }
  }
  // A server outlives a daemon that was killed.
  if (!liveDaemon()) await endMarkedProcesses(SERVER_MARK);
  return daemon !== undefined;
}

export function register(program: Command): void {
  action(program.command('start').description('start the daemon in the background'), async () => {
    const { running, home, host, daemon, temporal } = await call('status', {});
    return { fields: { running, home, host, daemon, temporal }, text: () => `layby is running (pid ${daemon.pid}).` };
  });

  action(
    program.command('stop').description('end the daemon and its server; agents, places and waits are kept'),
    async () => {
      refuseInsideTask('stop');
      const stopped = await stopDaemon();
      const text = stopped
        ? 'Stopped. Running agents go on; the next command carries on from here.'
        : 'layby was not running.';
      return { fields: { running: false, stopped }, text: () => text };
    },
  );

  action(program.command('serve').description('run the daemon in the foreground'), async () => {
    const env = { ...daemonEnv(process.env as Env, inHome()), ...apiKeyEnv(process.env as Env, inHome()) };
    for (const key of Object.keys(process.env)) delete process.env[key];
    setFields(process.env, env);
    const { runDaemon } = await import('../../daemon/run');
    return runDaemon({ socket: true, loadSites: () => import('../../dashboard/index') });
  });

  action<{ lines: number; follow?: boolean }>(
    program
      .command('logs')
      .description("show the daemon's log")
      .option('-n, --lines <n>', 'how many lines', integer(1, 10_000), 100)
      .option('-f, --follow', 'go on showing new lines'),
    async (_args, { lines: count, follow, json }) => {
      const path = inHome('daemon.log');
      const tail = readRange(path, -(2 ** 21), 2 ** 21);
      const lines = tail.bytes.toString().split('\n').filter(Boolean).slice(-count);
      if (!follow) return { fields: { path, lines }, text: () => lines.join('\n') || 'The log is empty.' };
      const fd = json ? 2 : 1;
      return waitFor(async ({ signal }) => {
        if (lines.length > 0) print(lines.join('\n'), fd);
        for (let offset = tail.size; ; await sleep(250)) {
          signal?.throwIfAborted();
          const { bytes, start, size } = readRange(path, offset, 2 ** 20);
          // A log that has shrunk was rotated.
          offset = size < offset ? 0 : start + bytes.length;
          if (bytes.length > 0) print(bytes.toString().trimEnd(), fd);
        }
      });
    },
  );
}
