import { spawn } from 'node:child_process';
import { closeSync, openSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Outage } from '../../domain/caller';
import { LaybyError } from '../../domain/errors';
import { iso } from '../../domain/time';
import { lastServer, type ServerInfo, saveServerInfo } from '../../home/server-file';
import { diskIsFull, readTail } from '../../system/files';
import { inTurn } from '../../system/in-turn';
import { log } from '../../system/log';
import { inHome } from '../../system/paths';
import { freePort } from '../../system/ports';
import { identify, isAlive } from '../../system/processes/identity';
import { endMarkedProcesses, markEnv, signalProcess } from '../../system/processes/marks';
import { discardDamagedTemporal, temporalForHome } from './binary';
import { DATABASE, markDatabaseCreated, prepareDatabase } from './database';
import { DYNAMIC_CONFIG } from './settings';

export const EMBEDDED_NAMESPACE = 'layby';
export const SERVER_MARK = 'temporal-server';
const HEADLESS = ['--headless'];
const START_TIMEOUT_MS = 60_000;
const ADOPTED_POLL_MS = 1000;
const HANDSHAKE_TIMEOUT_MS = 5000;
const MAX_FAILED_STARTS = 5;

interface Running extends ServerInfo {
  /** Absent if the server was adopted: only a parent process is notified of an exit. */
  exited?: Promise<unknown>;
}

const flagsFor = (ui: string[]): string[] => [
  ...['--ip', '127.0.0.1', '--db-filename', DATABASE, '--sqlite-pragma', 'journal_mode=WAL'],
  ...['--log-level', 'error'],
  ...Object.entries(DYNAMIC_CONFIG).flatMap(([key, value]) => [
    '--dynamic-config-value',
    `${key}=${JSON.stringify(value)}`,
  ]),
  ...ui,
];

export const isListening = (port: number): Promise<boolean> =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => {
      socket.destroy();
      resolve(true);
    }).once('error', () => resolve(false));
  });

/** The kernel accepts connections for a frozen server too, but only a live one sends its HTTP/2 settings. */
const isResponsive = (port: number): Promise<boolean> =>
  new Promise((resolve) => {
    const socket = connect({ port, host: '127.0.0.1', timeout: HANDSHAKE_TIMEOUT_MS });
    socket.once('data', () => resolve(true)).once('close', () => resolve(false));
    for (const event of ['data', 'timeout', 'error']) socket.on(event, () => socket.destroy());
  });

/** The home's own Temporal server: adopted if it outlived the last daemon, and started again whenever it dies. */
export class EmbeddedServer {
  private stopped = false;
  private uiPort?: number;

  /** The periods in which it was down. */
  readonly outages: Outage[] = [];
  /** Rejects if it cannot be started again. */
  readonly supervised: Promise<void>;

  private constructor(private running: Running) {
    this.supervised = this.supervise();
  }

  static async start(): Promise<EmbeddedServer> {
    const flags = flagsFor(HEADLESS);
    const old = lastServer();
    const usable = old && String(old.flags) === String(flags) && isAlive(old) && (await isResponsive(old.port));
    return new EmbeddedServer(usable ? old : await launch(await freePort(), flags));
  }

  get pid(): number {
    return this.running.pid;
  }

  get address(): string {
    return `127.0.0.1:${this.running.port}`;
  }

  get isDown(): boolean {
    return this.outages.some(({ to }) => !to);
  }

  /** Kills it to force a restart. A frozen server ignores gentler signals, and acknowledged writes are stored. */
  kill(): void {
    log(`the end of the server's log, which its next start empties:\n${readTail(inHome('temporal.log'), 2000)}`);
    signalProcess(this.running, 'SIGKILL');
  }

  private async supervise(): Promise<void> {
    for (let failures = 0; !this.stopped; ) {
      await (this.running.exited ?? sleep(ADOPTED_POLL_MS));
      try {
        await this.unlessStopped(() => this.restartIfDead());
        failures = 0;
      } catch (error) {
        // Never give up on a full disk: that ends the daemon, and nothing would restart it once there is space again.
        if (!diskIsFull(inHome()) && ++failures === MAX_FAILED_STARTS) throw error;
        log('could not start the Temporal server; trying again', error);
        await sleep(1000);
      }
    }
  }

  private async restartIfDead(): Promise<void> {
    if (isAlive(this.running)) return;
    let outage = this.outages.find(({ to }) => !to);
    if (!outage) {
      log('the Temporal server has died; starting it again');
      outage = { source: 'temporal', from: iso() };
      this.outages.push(outage);
    }
    this.running = await launch(this.running.port, this.running.flags);
    outage.to = iso();
  }

  /** Restarts the server on the same port with its web UI, unless that is on already. Returns the UI's address. */
  async showUi(): Promise<string> {
    await this.unlessStopped(async () => {
      if (this.uiPort) return;
      const port = await freePort();
      this.running = await launch(this.running.port, flagsFor(['--ui-port', String(port)]));
      this.uiPort = port;
    });
    const address = `http://127.0.0.1:${this.uiPort}`;
    // The UI listens before it has reached the server behind it.
    for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline; await sleep(50)) {
      if ((await fetch(`${address}/api/v1/cluster-info`).catch(() => undefined))?.ok) return address;
    }
    throw new LaybyError('unreachable', 'The Temporal UI did not start.', { recovery: 'layby doctor' });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await inTurn(SERVER_MARK, () => endMarkedProcesses(SERVER_MARK));
  }

  private unlessStopped(work: () => Promise<void>): Promise<void> {
    return inTurn(SERVER_MARK, async () => (this.stopped ? undefined : work()));
  }
}

async function launch(port: number, flags: string[], first = true): Promise<Running> {
  const binary = await temporalForHome();
  // Nothing else stops a second server from starting on the same database file.
  await endMarkedProcesses(SERVER_MARK);
  prepareDatabase();
  rmSync(inHome('temporal.log'), { recursive: true, force: true });
  const output = openSync(inHome('temporal.log'), 'a', 0o600);
  const args = ['server', 'start-dev', '--port', String(port), ...flags];
  // The umask keeps the database private. The daemon keeps the user's umask, for the files that agents write.
  const child = spawn('/bin/sh', ['-c', 'umask 077; exec "$@"', 'sh', binary, ...args], {
    env: { HOME: inHome(), TEMPORAL_VERSION_CHECK_DISABLED: '1', ...markEnv(SERVER_MARK) },
    cwd: inHome(),
    detached: true,
    stdio: ['ignore', output, output],
  });
  closeSync(output);
  const exited = new Promise((resolve) => child.once('exit', resolve).once('error', resolve));
  const server = identify(child.pid ?? 0);
  for (
    const deadline = Date.now() + START_TIMEOUT_MS;
    server && isAlive(server) && Date.now() < deadline;
    await sleep(15)
  ) {
    if (!(await isListening(port))) continue;
    const running = { ...server, port, flags };
    markDatabaseCreated();
    saveServerInfo(running);
    return { ...running, exited };
  }
  await endMarkedProcesses(SERVER_MARK);
  if (first && (await discardDamagedTemporal())) return launch(port, flags, false);
  const message = `The Temporal server did not start: ${readTail(inHome('temporal.log'), 600)}`;
  throw new LaybyError('unreachable', message, { recovery: 'layby doctor' });
}
