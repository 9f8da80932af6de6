import { readdirSync, readFileSync } from 'node:fs';
import type { ProcessId } from '../../domain/process';
import { errorCode } from '../files';
import { pidSpaceOf } from './pid-space';
import { HAS_PROC, psRow } from './ps';

/** A file under /proc, or '' when the process is gone or belongs to someone else. */
export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(errorCode(error) ?? '')) return '';
    throw error;
  }
}

export const MS_PER_TICK = 10;

export const procPids = (): number[] => readdirSync('/proc').map(Number).filter(Number.isInteger);

export interface ProcStat {
  state: string;
  parent: number;
  group: number;
  session: number;
  cpuTicks: number;
  startTicks: string;
}

/** What /proc says of a process; undefined if it is gone. */
export function procStat(pid: number): ProcStat | undefined {
  const text = readProc(`${pid}/stat`);
  if (!text) return undefined;
  // The command name, in brackets, may hold spaces and brackets of its own.
  const [state = '', parent, ...rest] = text.slice(text.lastIndexOf(')') + 2).split(' ');
  return {
    state,
    parent: Number(parent),
    group: Number(rest[0]),
    session: Number(rest[1]),
    cpuTicks: Number(rest[9]) + Number(rest[10]),
    startTicks: rest[17] ?? '',
  };
}

let bootId: string | undefined;

/** `identify` for a process whose /proc entry has been read. */
export function identifyStat(pid: number, stat: ProcStat | undefined): ProcessId | undefined {
  if (!stat || stat.state === 'Z' || stat.state === 'X') return undefined;
  // Start times count from boot, so they repeat after a reboot.
  bootId ??= readProc('sys/kernel/random/boot_id').slice(0, 8);
  return { pid, start: `${bootId}.${stat.startTicks}` };
}

/** A running process as its pid and start time; undefined if it has ended, reaped or not. */
export function identify(pid: number): ProcessId | undefined {
  if (HAS_PROC) return identifyStat(pid, procStat(pid));
  const row = psRow(pid);
  return row && !row.state.startsWith('Z') ? { pid, start: row.start } : undefined;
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
  HAS_PROC ? readProc(`${pid}/cmdline`) : (psRow(pid)?.command ?? '');
