// What a power cut leaves of a file whose name had reached the disk and whose content had not.
import { existsSync, lstatSync } from 'node:fs';
import { readRange, readText, unlessDamaged, unlessInaccessible } from './files';

const ZEROS = Buffer.alloc(2 ** 16);

/** Whether `path` is a plain file that is empty, or holds only zeros. */
export function isBlank(path: string): boolean {
  const stats = unlessInaccessible(() => lstatSync(path));
  if (!stats?.isFile()) return false;
  for (let at = 0; at < stats.size; at += ZEROS.length) {
    const bytes = unlessDamaged(() => readRange(path, at, ZEROS.length).bytes);
    if (!bytes?.equals(ZEROS.subarray(0, bytes.length))) return false;
  }
  return true;
}

/** Whether a file of whole lines is there, but cannot be read or ends in the middle of one. */
export const isTruncated = (path: string): boolean =>
  existsSync(path) && !unlessDamaged(() => readText(path))?.endsWith('\n');
