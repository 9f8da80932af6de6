// A private home, a repository and the built CLI, in an environment built from nothing.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import { call } from '../../src/client/call';
import type { ProcessId } from '../../src/domain/process';
import type { Input, OperationName } from '../../src/operations';
import { findProcesses } from '../../src/system/processes/family';
import { identify, isAlive } from '../../src/system/processes/identity';
import { signalProcess } from '../../src/system/processes/marks';
import { HAS_PROC } from '../../src/system/processes/ps';

export const ROOT = process.cwd();
export const CLI = join(ROOT, 'dist/layby.js');

/** Polls, less often as time passes, until `look` gives something truthy, and gives that. */
export async function until<T>(look: () => T | Promise<T>, what: string | (() => string) = String(look), ms = 90_000) {
  const deadline = Date.now() + ms;
  for (let pause = 40; Date.now() < deadline; pause = Math.min(pause * 1.1, 250)) {
    const value = await look();
    if (value) return value as Exclude<typeof value, false | '' | 0>;
    await sleep(pause);
  }
  throw new Error(`timed out waiting for ${typeof what === 'string' ? what : what()}`);
}

export const isRunning = (pid: number) => identify(pid) !== undefined;

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
}

export class World {
  // The space is there because users' paths have them.
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), 'layby test-')));
  readonly home = join(this.dir, 'home');
  readonly env: Record<string, string> = {
    PATH: [...new Set([join(this.dir, 'bin'), dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'])].join(
      ':',
    ),
    HOME: join(this.dir, 'user'),
    TZ: 'UTC',
    LAYBY_HOME: this.home,
    /** Where scripted agents leave their traces. */
    WORLD: this.dir,
    /** No engine listens here, so a finished task's clean-up never reaches the machine's own. */
    DOCKER_HOST: `unix://${this.dir}/no-docker.sock`,
    ...(process.env.LAYBY_TEST_PS && { LAYBY_TEST_PS: process.env.LAYBY_TEST_PS }),
    ...(process.env.LAYBY_TEST_TEMPORAL && { LAYBY_TEMPORAL_BIN: process.env.LAYBY_TEST_TEMPORAL }),
  };
  readonly repo: string;
  private readonly children = new Set<ChildProcess>();

  constructor(config: object = {}) {
    mkdirSync(this.env.HOME);
    this.script('layby', `exec "${process.execPath}" "${CLI}" "$@"`);
    this.configure(config);
    this.repo = this.makeRepo('repo');
  }

  /** Writes config.yaml. */
  configure(config: object) {
    this.write('home/config.yaml', stringify({ keep_awake: false, notify: { desktop: false }, ...config }));
  }

  /** Writes a file, by an absolute path or one inside the world. */
  write(path: string, content: string, mode = 0o644) {
    const file = path.startsWith('/') ? path : join(this.dir, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode });
    return file;
  }

  read(path: string) {
    const file = path.startsWith('/') ? path : join(this.dir, path);
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  }

  lines(path: string) {
    return this.read(path).split('\n').filter(Boolean);
  }

  /** Puts a shell script on the world's PATH. */
  script(name: string, body: string) {
    return this.write(`bin/${name}`, `#!/bin/sh\n${body}\n`, 0o755);
  }

  /** A `command` profile that runs this shell text. */
  agent(name: string, body: string, more: object = {}) {
    return { runtime: 'command', bin: this.script(`agent-${name}`, body), ...more };
  }

  git(cwd: string, ...args: string[]) {
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
    return execFileSync('git', [...identity, ...args], { cwd, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  /** A repository with one commit on `main`. An object among `files` is written as YAML. */
  makeRepo(name: string, files: Record<string, string | object> = {}) {
    for (const [path, content] of Object.entries({ 'README.md': '# A project\n', ...files })) {
      this.write(join(name, path), typeof content === 'string' ? content : stringify(content));
    }
    const repo = join(this.dir, name);
    for (const args of [
      ['init', '-q', '-b', 'main'],
      ['add', '-A'],
      ['commit', '-qm', 'Start'],
    ])
      this.git(repo, ...args);
    return repo;
  }

  /** Starts the CLI as it is typed. `output` fills while it runs. */
  spawn(args: string[], { cwd = this.repo, env, input = '' }: RunOptions = {}) {
    const child = spawn(process.execPath, [CLI, ...args], { cwd, env: { ...this.env, ...env } });
    const output = { stdout: '', stderr: '' };
    this.children.add(child);
    child.stdin.on('error', () => {}).end(input);
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const done = new Promise<number | null>((resolve) => child.on('close', resolve)).then((code) => {
      const last = output.stdout.trimEnd().split('\n').at(-1) ?? '';
      return { code, ...output, receipt: last.startsWith('{"schema_version"') ? JSON.parse(last) : undefined };
    });
    return { child, output, done };
  }

  /** Starts the CLI with `--json`. */
  start(args: string[], options?: RunOptions) {
    return this.spawn(['--json', ...args], options);
  }

  /** Runs the CLI with `--json`: `{ code, receipt, stdout, stderr }`. */
  run(args: string[], options?: RunOptions) {
    return this.start(args, options).done;
  }

  /** The receipt of a command that must succeed. */
  async ok(args: string[], options?: RunOptions) {
    const { code, receipt, stdout, stderr } = await this.run(args, options);
    if (code !== 0) throw new Error(`layby ${args.join(' ')} exited ${code}: ${stdout}${stderr}`);
    return receipt;
  }

  /** Asks the daemon, starting it if need be, without the cost of a CLI process. For looking, not for commands under test. */
  // biome-ignore lint/suspicious/noExplicitAny: tests read it as they read a receipt
  query<N extends OperationName>(operation: N, input = {} as Input<N>): Promise<any> {
    return call(operation, input, { env: this.env, cwd: this.repo });
  }

  async add(title: string, flags: string[] = [], options?: RunOptions): Promise<string> {
    return (await this.ok(['task', 'add', title, ...flags], options)).task_id;
  }

  async task(id: string) {
    return (await this.query('task show', { id })).task;
  }

  /** The task once it has this status, this waiting reason, or passes this test. */
  // biome-ignore lint/suspicious/noExplicitAny: a receipt is whatever the CLI printed
  reaches(id: string, wanted: string | ((task: any) => unknown)) {
    const test =
      typeof wanted === 'string' ? (task) => task.status === wanted || task.waiting?.reason === wanted : wanted;
    let seen: unknown;
    const look = async () => {
      const task = await this.task(id);
      seen = task;
      return test(task) && task;
    };
    return until(look, () => `${wanted}: ${JSON.stringify(seen)}\n${this.read('home/daemon.log')}`);
  }

  /** `kill -9` of the daemon, its server, or both. */
  async crash(what: ('daemon' | 'temporal')[] = ['daemon', 'temporal']) {
    const status = await this.query('status');
    const pids = what.map((name) => status[name].pid);
    for (const pid of pids) process.kill(pid, 'SIGKILL');
    await until(() => !pids.some(isRunning));
  }

  /** Every process of this world: the daemon, its server, commands, agents, recorded runs and stacks. */
  processes() {
    // macOS shows no environment for a shell, whose command line then names the world.
    const sign = HAS_PROC ? `HOME=${this.dir}/` : `${this.dir}/`;
    return findProcesses((all) => all.filter(({ env }) => env().includes(sign)));
  }

  /** Kills those, and says how many there were. Their groups go too, for children that cleared their environment. */
  killAll() {
    const found = this.processes();
    for (const target of found) for (const group of [true, false]) signalProcess(target, 'SIGKILL', group);
    return found.length;
  }

  /** Stops every process with SIGSTOP, and gives them. */
  freeze() {
    const stopped = new Map<number, ProcessId>();
    const awake = () => this.processes().filter(({ pid }) => !stopped.has(pid));
    for (let found = awake(); found.length > 0; found = awake()) {
      for (const target of found) {
        signalProcess(target, 'SIGSTOP');
        stopped.set(target.pid, target);
      }
    }
    return [...stopped.values()];
  }

  /** Ends every process, so that none sees another go. */
  async reboot() {
    const stopped = this.freeze();
    await until(() => this.killAll() === 0 && !stopped.some(isAlive));
  }

  private async record(dir: string) {
    const { temporal } = await this.ok(['status'], { cwd: this.dir });
    const cluster = parse(this.read('home/config.yaml')).temporal;
    if (!temporal || cluster?.tls || cluster?.api_key_env) return;
    const key = this.read(cluster?.key_file ?? 'home/payload.key').trim();
    await (await import('./histories')).saveHistories(dir, temporal.address, temporal.namespace, key);
  }

  /** Ends all that the world started, and removes it. */
  async close() {
    if (process.env.LAYBY_TEST_RECORD) await this.record(process.env.LAYBY_TEST_RECORD).catch(console.error);
    for (const child of this.children) child.kill('SIGKILL');
    await this.run(['stop'], { cwd: this.dir });
    await until(() => this.killAll() === 0);
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}
