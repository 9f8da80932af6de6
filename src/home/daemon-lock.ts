// One daemon a home. Locks are numbered files, the highest of which counts: a dead holder's is never removed to
// be taken over, which two racers could both do, but outbid, which only one can.
import { linkSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ProcessId } from '../domain/process';
import { errorCode, readText, unlessDamaged, unlessMissing, writeUnsynced } from '../system/files';
import { homeOf } from '../system/paths';
import { identify, isAlive } from '../system/processes/identity';

const folder = (home: string): string => join(home, 'lock');

const numbers = (home: string): number[] =>
  (unlessMissing(() => readdirSync(folder(home))) ?? []).filter((name) => /^\d+$/.test(name)).map(Number);

function holderOf(home: string, number: number): ProcessId | undefined {
  const [pid, start] = unlessDamaged(() => readText(join(folder(home), String(number))))?.split('\n') ?? [];
  return start && isAlive({ pid: Number(pid), start }) ? { pid: Number(pid), start } : undefined;
}

/** The daemon of a home, if one is alive. It may still be starting. */
export const liveDaemon = (home: string = homeOf()): ProcessId | undefined =>
  holderOf(home, Math.max(0, ...numbers(home)));

/** Makes this process the home's daemon, unless another is. */
export function claimHome(home: string = homeOf()): boolean {
  const draft = join(folder(home), `draft-${process.pid}`);
  writeUnsynced(draft, `${process.pid}\n${identify(process.pid)?.start}`);
  try {
    const last = Math.max(0, ...numbers(home));
    if (holderOf(home, last)) return false;
    linkSync(draft, join(folder(home), String(last + 1)));
    // A racer that slept through several daemons' lives may have taken a number that was cleared away.
    if (Math.max(...numbers(home)) !== last + 1) return false;
    for (const old of numbers(home))
      if (old <= last) rmSync(join(folder(home), String(old)), { recursive: true, force: true });
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}
