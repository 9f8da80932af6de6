// One daemon per home. Locks are numbered files, and the highest counts. A dead holder's lock is superseded by creating
// the next number, which only one process can do. Deleting and recreating it would let two racing processes both win.
import { linkSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ProcessId } from '../domain/process';
import { errorCode, readText, unlessDamaged, unlessMissing, writeUnsynced } from '../system/files';
import { homeOf } from '../system/paths';
import { identify, isAlive } from '../system/processes/identity';

const folder = (home: string): string => join(home, 'lock');

const lockNumbers = (home: string): number[] =>
  (unlessMissing(() => readdirSync(folder(home))) ?? []).filter((name) => /^\d+$/.test(name)).map(Number);

function holderOf(home: string, number: number): ProcessId | undefined {
  const [pid, start] = unlessDamaged(() => readText(join(folder(home), String(number))))?.split('\n') ?? [];
  return start && isAlive({ pid: Number(pid), start }) ? { pid: Number(pid), start } : undefined;
}

/** The daemon of a home, if one is alive. It may still be starting. */
export const liveDaemon = (home: string = homeOf()): ProcessId | undefined =>
  holderOf(home, Math.max(0, ...lockNumbers(home)));

/** Makes this process the home's daemon, unless another is. */
export function claimHome(home: string = homeOf()): boolean {
  const tempFile = join(folder(home), `draft-${process.pid}`);
  writeUnsynced(tempFile, `${process.pid}\n${identify(process.pid)?.start}`);
  try {
    const last = Math.max(0, ...lockNumbers(home));
    if (holderOf(home, last)) return false;
    linkSync(tempFile, join(folder(home), String(last + 1)));
    // A process that stalled while several daemons came and went may have taken an old, deleted number.
    if (Math.max(...lockNumbers(home)) !== last + 1) return false;
    for (const old of lockNumbers(home))
      if (old <= last) rmSync(join(folder(home), String(old)), { recursive: true, force: true });
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(tempFile, { force: true });
  }
}
