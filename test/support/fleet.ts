// A separately started Temporal server, and hosts with homes of their own that share it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { parse } from 'yaml';
import { acceptsConnections, freePort } from '../../src/system/ports';
import { isRunning, ROOT, until, World } from './world';

/** The server's settings in docker-compose.yml, as flags. */
function tuning() {
  const { configs } = parse(readFileSync(join(ROOT, 'docker-compose.yml'), 'utf8'));
  return Object.entries<[{ value: unknown }]>(parse(configs.tuning.content)).flatMap(([key, [{ value }]]) => [
    '--dynamic-config-value',
    `${key}=${JSON.stringify(value)}`,
  ]);
}

export class Host extends World {
  private frozen?: number;

  constructor(private readonly base: object) {
    super(base);
  }

  /** Writes config.yaml as the host's first settings with these on top. */
  amend(config: object) {
    this.configure({ ...this.base, ...config });
  }

  /** Cuts the host off as a sleeping laptop is: its connections stay open, and nothing answers. */
  async freeze() {
    this.frozen = (await this.ok(['start'])).daemon.pid as number;
    process.kill(this.frozen, 'SIGSTOP');
  }

  thaw(signal = 'SIGCONT') {
    if (this.frozen && isRunning(this.frozen)) process.kill(this.frozen, signal);
    this.frozen = undefined;
  }

  /** Waits until this host sees `name` in this state, and gives its row. */
  sees(name: string, state: string) {
    const look = async () =>
      (await this.query('host list')).hosts.find(
        (host: { name: string; state: string }) => host.name === name && host.state === state,
      );
    return until(look, `${name} to be ${state}`);
  }

  override async close() {
    this.thaw();
    await super.close();
  }
}

export class Fleet {
  readonly dir = mkdtempSync(join(tmpdir(), 'layby-cluster-'));
  port = 0;
  private server?: ReturnType<typeof spawn>;
  private connection?: Connection;
  private readonly hosts: Host[] = [];

  get address() {
    return `127.0.0.1:${this.port}`;
  }

  /** Starts the server, or starts it again with what it had stored. */
  async start(ui = ['--headless']) {
    this.port ||= await freePort();
    const store = ['--db-filename', join(this.dir, 'temporal.db'), '--sqlite-pragma', 'journal_mode=WAL'];
    const args = ['server', 'start-dev', ...ui, '--ip', '127.0.0.1', '--port', String(this.port)];
    this.server = spawn(process.env.LAYBY_TEST_TEMPORAL as string, [...args, ...store, ...tuning()], {
      env: { HOME: this.dir, TEMPORAL_VERSION_CHECK_DISABLED: '1' },
      stdio: 'ignore',
    });
    await until(() => acceptsConnections(this.port));
  }

  signal(name: NodeJS.Signals) {
    this.server?.kill(name);
  }

  async kill() {
    if (this.server?.kill('SIGKILL')) await once(this.server, 'exit');
    this.server = undefined;
  }

  /** The `temporal` section of a host in this namespace. */
  settings(namespace = 'layby') {
    return { address: this.address, namespace, key_file: join(this.dir, `${namespace}.key`), heartbeat: '2s' };
  }

  /** A host whose daemon has not started yet. */
  host(name: string, config: object = {}) {
    const host = new Host({ host: name, temporal: this.settings(), ...config });
    this.hosts.push(host);
    return host;
  }

  /** What someone sees who reaches the server and has no key. */
  async client(namespace = 'layby') {
    this.connection ??= await Connection.connect({ address: this.address });
    return new Client({ connection: this.connection, namespace });
  }

  async close() {
    await Promise.all(this.hosts.map((host) => host.close()));
    await this.connection?.close();
    await this.kill();
    rmSync(this.dir, { recursive: true, force: true });
  }
}
