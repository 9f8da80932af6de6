// What daemon and server use, read from /proc, and the table that shows it.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { call } from '../../src/client/call';
import { isRunning, type World } from '../../test/support/world';

export const PROCESSES = ['daemon', 'server'] as const;
export type ProcessName = (typeof PROCESSES)[number];

export interface Usage {
  megabytes: number;
  /** Its own CPU time since the sample before, as a share of one core. */
  cpuPercent: number;
  descriptors: number;
}

export interface Sample {
  /** The server's age. */
  minute: number;
  /** No work was under way since the sample before. */
  idle: boolean;
  /** Absent once the first process has gone. */
  daemon?: Usage;
  server?: Usage;
  databaseMegabytes: number;
  /** Absent if there was no answer. */
  readMs?: number;
  writeMs?: number;
}

const TICK_MS = 10;
const PROBE_PATIENCE_MS = 10_000;

function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
  return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
}

function meter(pid: number): () => Usage | undefined {
  let last = { at: performance.now(), cpu: cpuMs(pid) };
  return () => {
    if (!isRunning(pid)) return undefined;
    const before = last;
    last = { at: performance.now(), cpu: cpuMs(pid) };
    return {
      megabytes: Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024,
      cpuPercent: (100 * (last.cpu - before.cpu)) / (last.at - before.at),
      descriptors: readdirSync(`/proc/${pid}/fd`).length,
    };
  };
}

/** Gives a function that takes the next sample of these two processes. */
export function sampler(
  { home, env }: World,
  pids: Record<ProcessName, number>,
): (minute: number, idle: boolean) => Promise<Sample> {
  const [daemon, server] = [meter(pids.daemon), meter(pids.server)];
  const megabytes = (file: string): number =>
    (statSync(join(home, file), { throwIfNoEntry: false })?.size ?? 0) / 2 ** 20;
  const latency = (...[operation, input]: Parameters<typeof call>): Promise<number | undefined> => {
    const began = performance.now();
    return call(operation, input, { env, start: false, signal: AbortSignal.timeout(PROBE_PATIENCE_MS) }).then(
      () => performance.now() - began,
      () => undefined,
    );
  };
  return async (minute, idle) => ({
    minute,
    idle,
    daemon: daemon(),
    server: server(),
    databaseMegabytes: megabytes('temporal.db') + megabytes('temporal.db-wal'),
    readMs: await latency('status', {}),
    writeMs: await latency('emit', { type: 'soak.probe' }),
  });
}

type Column = [group: string, title: string, digits: number, value: (sample: Sample) => number | undefined];

const COLUMNS: Column[] = [
  ['', 'minute', 1, ({ minute }) => minute],
  ...PROCESSES.flatMap((name): Column[] => [
    [name, 'MB', 0, (sample) => sample[name]?.megabytes],
    ['', 'CPU %', 2, (sample) => sample[name]?.cpuPercent],
    ['', 'fds', 0, (sample) => sample[name]?.descriptors],
  ]),
  ['db', 'MB', 1, ({ databaseMegabytes }) => databaseMegabytes],
  ['read', 'ms', 0, ({ readMs }) => readMs],
  ['write', 'ms', 0, ({ writeMs }) => writeMs],
];

const line = (cells: string[]): string => cells.map((cell) => cell.padStart(7)).join('');

export const HEADING = `${line(COLUMNS.map(([group]) => group))}\n${line(COLUMNS.map(([, title]) => title))}`;

export const row = (sample: Sample): string =>
  line([...COLUMNS.map(([, , digits, value]) => value(sample)?.toFixed(digits) ?? '-'), sample.idle ? 'idle' : 'work']);
