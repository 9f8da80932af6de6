import { join } from 'node:path';
import { readText, unlessDamaged } from '../files';

export const exitFileOf = (dir: string): string => join(dir, 'exit');

/** The exit code that a detached process left in its folder, once all of it is written. */
export function exitStatusIn(dir: string): number | undefined {
  const status = unlessDamaged(() => readText(exitFileOf(dir))) ?? '';
  return /^-?\d+\n$/.test(status) ? Number(status) : undefined;
}
