// `ps`, for systems without /proc, such as macOS.
import { spawnSync } from 'node:child_process';

/** Tests name a stand-in for macOS's `ps`, and so take this path on Linux too. */
const STAND_IN = process.env.LAYBY_TEST_PS;

export const HAS_PROC: boolean = process.platform === 'linux' && !STAND_IN;

// Far less time than pids take to come round again.
const LISTING_MS = 2000;

/** The zone and language are fixed so that a start time always reads the same. Paths with accents come out escaped. */
export function ps(...args: string[]): string {
  const options = { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: 2 ** 28 } as const;
  const { stdout, error } = spawnSync(STAND_IN ?? '/bin/ps', args, options);
  if (error) throw new Error(`ps could not be run: ${error.message}`);
  return stdout.trim();
}

export interface PsRow {
  pid: number;
  parent: number;
  group: number;
  state: string;
  start: string;
  command: string;
}

const ROW = /^ *(\d+) +(\d+) +(\d+) +(\S+) +(\w+ +\w+ +\d+ +[\d:]+ +\d+) *(.*)$/gm;

let latest = { at: 0, rows: new Map<number, PsRow>() };

/** Every process. With `withEnv`, `command` ends in its environment, except for a program under /bin or /usr/bin. */
export function psRows(withEnv = false): PsRow[] {
  const listing = ps(withEnv ? '-axEww' : '-axww', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command=');
  const rows = [...listing.matchAll(ROW)].map(([, pid, parent, group, state = '', start = '', command = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    state,
    start: start.replace(/ +/g, ' '),
    command,
  }));
  // An empty list would pass for proof that everything has ended.
  if (rows.length === 0) throw new Error('ps listed no process');
  latest = { at: Date.now(), rows: new Map(rows.map((row) => [row.pid, row])) };
  return rows;
}

/** Every process, from a listing that may be a moment old. */
export const recentPsRows = (): PsRow[] => (isRecent() ? [...latest.rows.values()] : psRows());

const isRecent = (): boolean => Math.abs(Date.now() - latest.at) < LISTING_MS;

function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** One process. Callers ask many times a second, so its end is seen by signal 0, and one listing serves them all. */
export function psRow(pid: number): PsRow | undefined {
  if (!exists(pid)) return undefined;
  if (!isRecent() || !latest.rows.has(pid)) psRows();
  return latest.rows.get(pid);
}
