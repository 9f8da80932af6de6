// A tag that a process keeps even if it clears its environment, starts a session and loses its parent: a number in its
// limit on file locks. Linux hands that limit down and shows it in /proc, but has not enforced it since 2.4.
import { shortHash } from '../hash';
import type { Selector } from './family';
import { readProc } from './identity';
import { HAS_PROC } from './ps';

const tagOf = (label: string): string => String(2 ** 48 + Number.parseInt(shortHash(label, 12), 16));

const tagOn = (pid: number | 'self'): string =>
  /^Max file locks +(\d{15}) /m.exec(readProc(`${pid}/limits`))?.[1] ?? '';

// The limit is -w to dash, and -x to bash.
const setLimit = (value: string): string => `{ ulimit -S -w ${value} || ulimit -S -x ${value}; } 2>/dev/null`;

/** Shell text that tags the shell and all that it starts. A process has one tag, the latest. */
export const tagCommand = (label: string): string => (HAS_PROC ? setLimit(tagOf(label)) : ':');

export function tagged(...labels: string[]): Selector {
  const tags = new Set(labels.map(tagOf));
  return (all) => (HAS_PROC ? all.filter(({ pid }) => tags.has(tagOn(pid))) : []);
}

/** A command that runs `argv` without this process's tag. */
export const untagged = (argv: string[]): string[] =>
  HAS_PROC && tagOn('self') ? ['/bin/sh', '-c', `${setLimit('unlimited')}; exec "$@"`, 'sh', ...argv] : argv;
