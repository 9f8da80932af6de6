import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import type { ProcessId } from '../../domain/process';
import { errorCode } from '../files';
import { pidSpaceOf } from './pid-space';

export const HAS_PROC: boolean = process.platform === 'linux';

/** A file under /proc, or '' when the process is gone or belongs to someone else. */
export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(errorCode(error) ?? '')) return '';
    throw error;
  }
}

export const procPids = (): number[] => readdirSync('/proc').map(Number).filter(Number.isInteger);

export interface ProcStat {
  state: string;
  parent: number;
  cpuTicks: number;
  startTicks: string;
}

/** What /proc says of a process; undefined if it is gone. */
export function procStat(pid: number): ProcStat | undefined {
  const text = readProc(`${pid}/stat`);
  if (!text) return undefined;
  // The command name, in brackets, may hold spaces and brackets of its own.
  const [state = '', parent, ...rest] = text.slice(text.lastIndexOf(')') + 2).split(' ');
  return { state, parent: Number(parent), cpuTicks: Number(rest[9]) + Number(rest[10]), startTicks: rest[17] ?? '' };
}

/** `ps`, for systems without /proc. The zone and language are fixed so that a start time always reads the same. */
export const ps = (...args: string[]): string =>
  spawnSync('/bin/ps', args, { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: 2 ** 28 }).stdout.trim();

let bootId: string | undefined;

/** A running process as its pid and start time; undefined if it has ended, reaped or not. */
export function identify(pid: number): ProcessId | undefined {
  if (!HAS_PROC) {
    const [state, ...started] = ps('-o', 'stat=,lstart=', '-p', String(pid)).split(/\s+/);
    return state && !state.startsWith('Z') ? { pid, start: started.join(' ') } : undefined;
  }
  const stat = procStat(pid);
  if (!stat || stat.state === 'Z' || stat.state === 'X') return undefined;
  // Start times count from boot, so they repeat after a reboot.
  bootId ??= readProc('sys/kernel/random/boot_id').slice(0, 8);
  return { pid, start: `${bootId}.${stat.startTicks}` };
}

/** `identify` for a pid in the caller's pid namespace, which differs if the caller is in a sandbox. */
export function identifyFor({ pidSpace }: { pidSpace?: string }, pid: number): ProcessId | undefined {
  if (!HAS_PROC || !pidSpace || pidSpace === pidSpaceOf('self')) return identify(pid);
  const innermost = new RegExp(`^NSpid:.*\\s${pid}$`, 'm');
  const found = procPids().find(
    (other) => pidSpaceOf(other) === pidSpace && innermost.test(readProc(`${other}/status`)),
  );
  return found ? identify(found) : undefined;
}

export const isAlive = ({ pid, start }: ProcessId): boolean => identify(pid)?.start === start;

export const commandLine = (pid: number): string =>
  HAS_PROC ? readProc(`${pid}/cmdline`) : ps('-ww', '-o', 'command=', '-p', String(pid));
