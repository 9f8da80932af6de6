import { existsSync, rmSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import type { TemporalSettings } from '../config/cluster';
import { readHomeConfig } from '../config/home-config';
import { LaybyError } from '../domain/errors';
import { refreshCliOnPath } from '../home/cli-on-path';
import { claimHome, liveDaemon } from '../home/daemon-lock';
import { type HomeIdentity, openHome, payloadKey, saveHomeIdentity } from '../home/identity';
import type { Daemon } from '../service/context';
import { BUILD } from '../system/build';
import { log } from '../system/log';
import { inHome } from '../system/paths';
import { EMBEDDED_NAMESPACE, EmbeddedServer } from './server/embedded-server';
import type { RunningEngine } from './start-engine';
import { NODE_FLAGS } from './tuning';

type Started = RunningEngine & { server?: EmbeddedServer };

interface DaemonOptions {
  socket: boolean;
  loadSites: Daemon['loadSites'];
  /** Arranges for a new daemon to start after this one exits. Without it, the daemon never restarts itself. */
  leaveSuccessor?(): void;
}

/** Runs this home's daemon until it is told to end: its server, its worker and, if asked, its socket. */
export async function runDaemon({ socket, loadSites, leaveSuccessor }: DaemonOptions): Promise<never> {
  if (!claimHome()) {
    const message = `A daemon already serves ${inHome()} (pid ${liveDaemon()?.pid}).`;
    throw new LaybyError('not_allowed', message, { code: 'ALREADY_RUNNING', recovery: 'layby stop' });
  }
  rmSync(inHome('stopped'), { force: true });
  // A foreground daemon's Node was started without these flags. The workflow thread still gets all of them.
  for (const flag of NODE_FLAGS) setFlagsFromString(flag);
  // A failed log write, on a full disk or a closed terminal, must not crash the daemon.
  process.stderr.on('error', () => {});
  process.on('unhandledRejection', (error) => log('unexpected failure', error));

  const { host, temporal: cluster } = readHomeConfig();
  const home = openHome(host);
  // Running agents call this script, and it may point to a Node or a layby that has been removed.
  refreshCliOnPath();
  const [{ engine, running, stop, server }, { listen }, { HealthMonitor }] = await Promise.all([
    cluster ? startExternal(cluster, home) : startEmbedded(home),
    loadDeferred(() => import('./socket')),
    loadDeferred(() => import('./health/monitor')),
  ]);
  try {
    // All state is stored, so nothing is drained: a clean shutdown differs from a crash only in stopping the server.
    const end = async ({ keepServer }: { keepServer: boolean }): Promise<never> => {
      stop();
      if (!keepServer) await (server?.stop() ?? engine.fleet?.sendLastHeartbeat());
      log('stopped');
      return process.exit(0);
    };
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void end({ keepServer: false }));
    const restart = (): Promise<never> => {
      leaveSuccessor?.();
      return end({ keepServer: true });
    };
    const health = new HealthMonitor(engine, server, leaveSuccessor && restart);
    const daemon: Daemon = { engine, server, cluster, health, loadSites, startedAt: Date.now(), end };
    if (cluster) {
      (await import('../service/fleet/answer')).serveForwardedCalls(daemon);
      (await import('../service/stacks/remote/move')).tendRemoteLeases(engine);
    }
    (await import('../service/orders/tend')).tendOrders(daemon);
    if (socket) await listen(daemon);
    if (socket) reopenDashboard(daemon);
    log(`layby ${BUILD.version} serves ${inHome()} as ${home.host}; Temporal is at ${engine.address}`);
    await Promise.race([running, server?.supervised ?? running]);
    return await new Promise<never>(() => {});
  } catch (error) {
    await server?.stop();
    throw error;
  }
}

/** Serves the dashboard again, so that a page that was left open can reconnect. */
function reopenDashboard(daemon: Daemon): void {
  if (!existsSync(inHome('dashboard.json'))) return;
  daemon
    .loadSites()
    .then(({ serveDashboard }) => serveDashboard(daemon))
    .catch((error) => log('the dashboard could not be served', error));
}

/** Loads a large module once the server has been launched, so that the two overlap. */
const loadDeferred = <T>(load: () => Promise<T>): Promise<T> =>
  new Promise((resolve) => setTimeout(resolve, 20)).then(load);

const startExternal = async (cluster: TemporalSettings, home: HomeIdentity): Promise<Started> =>
  (await import('./join-fleet')).joinFleet(cluster, home);

async function startEmbedded(home: HomeIdentity): Promise<Started> {
  saveHomeIdentity(home);
  const keyFile = inHome('payload.key');
  if (existsSync(inHome('temporal.db')) && !existsSync(keyFile)) {
    throw new LaybyError(
      'unauthenticated',
      `${keyFile} is missing, and the database cannot be read without it; restore it.`,
    );
  }
  const key = payloadKey(keyFile);
  const [server, { startEngine }] = await Promise.all([
    EmbeddedServer.start(),
    loadDeferred(() => import('./start-engine')),
  ]);
  try {
    const cluster = { address: server.address, namespace: EMBEDDED_NAMESPACE, host: home.host, key };
    return { ...(await startEngine(cluster, server.outages)), server };
  } catch (error) {
    await server.stop();
    throw error;
  }
}
