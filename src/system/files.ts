import {
  closeSync,
  fstatSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmdirSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import { LaybyError, messageOf } from '../domain/errors';
import { log } from './log';

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Runs `read`, giving undefined if the file that it wants is not there. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Runs `read`, giving undefined if its path is missing, has a parent that is no folder, or is not permitted. */
export function unlessInaccessible<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES'].includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

/** Node names the file when it cannot be opened, but not when it cannot be read. */
function withPathInError<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall === 'read') (error as Error).message += ` '${path}'`;
    throw error;
  }
}

/** A text file's content without its byte order mark, or undefined if there is no such file. */
export const readText = (path: string): string | undefined =>
  unlessMissing(() => new TextDecoder().decode(withPathInError(path, () => readFileSync(path))));

/** The errors that are about the file itself. Others, such as too many open files, are transient. */
const UNREADABLE = ['EACCES', 'EISDIR', 'ELOOP', 'EIO'];

export const damagedFile = (path: string, cause: string, advice: string): LaybyError =>
  new LaybyError('internal', `${path} is damaged (${cause}); ${advice}.`, { code: 'DAMAGED_FILE' });

export const isDamage = (error: unknown): boolean =>
  error instanceof LaybyError ? error.details.code === 'DAMAGED_FILE' : UNREADABLE.includes(errorCode(error) ?? '');

/** Runs `read`, giving undefined if the file that it wants is damaged. */
export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isDamage(error)) return undefined;
    throw error;
  }
}

/** The object or list in a file, or undefined if there is no such file. A damaged one is named, with `advice`. */
export function readJson<T>(path: string, advice = 'restore it from a backup'): T | undefined {
  let text: string | undefined;
  try {
    text = readText(path);
    if (text === undefined) return undefined;
    const value: unknown = JSON.parse(text);
    if (value && typeof value === 'object') return value as T;
  } catch (error) {
    if (isDamage(error)) throw damagedFile(path, messageOf(error).split(',')[0] as string, advice);
    if (!(error instanceof SyntaxError)) throw error;
  }
  // The parser's message would quote the content, which may be secret.
  throw damagedFile(path, text ? 'it is not whole JSON' : 'it is empty', advice);
}

/** `readJson` for a file that its reader makes again, or does without, when it is missing. A damaged one is removed. */
export function readOrDiscard<T>(path: string): T | undefined {
  try {
    return readJson<T>(path, 'it is discarded, and made again if it is needed');
  } catch (error) {
    if (!isDamage(error)) throw error;
    log(messageOf(error));
    rmSync(path, { recursive: true, force: true });
    return undefined;
  }
}

/** Returns once a file's content, or a folder's list of names, is on the disk. */
export function syncToDisk(path: string): void {
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** Creates a private folder and its parents, and syncs them so that they survive a power cut. */
export function makeDir(path: string): string {
  const first = mkdirSync(path, { recursive: true, mode: 0o700 });
  for (let made = resolve(path); first && made.length >= resolve(first).length; made = dirname(made))
    syncToDisk(dirname(made));
  return path;
}

// Less than the server needs to start.
const MIN_FREE_BYTES = 2 ** 22;

export function diskIsFull(path: string): boolean {
  const disk = unlessMissing(() => statfsSync(path));
  return disk !== undefined && disk.bavail * disk.bsize < MIN_FREE_BYTES;
}

// Not `write-file-atomic`, which mistakes a short write on a full disk for a complete one.
function replaceFile(path: string, content: string | Uint8Array, flush: boolean): void {
  makeDir(dirname(path));
  const tempFile = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(tempFile, content, { mode: 0o600, flush });
    // A rename cannot replace a folder, and an empty folder in a file's place is safe to remove.
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) rmdirSync(path);
    renameSync(tempFile, path);
  } catch (error) {
    rmSync(tempFile, { force: true });
    throw error;
  }
}

/** Writes a private file whole or not at all, and returns once it is on the disk. */
export function writeAtomic(path: string, content: string | Uint8Array): void {
  replaceFile(path, content, true);
  syncToDisk(dirname(path));
}

/** `writeAtomic` without the fsync, for a file that is irrelevant after a reboot. A power cut may leave it empty. */
export const writeUnsynced = (path: string, content: string): void => replaceFile(path, content, false);

export const writeJson = (path: string, value: unknown): void => writeAtomic(path, JSON.stringify(value));

/** Up to `length` bytes from `start`, which counts from the end when negative. A missing file is empty. */
export function readRange(path: string, start: number, length: number): { bytes: Buffer; start: number; size: number } {
  const fd = unlessMissing(() => openSync(path, 'r'));
  if (fd === undefined) return { bytes: Buffer.alloc(0), start: 0, size: 0 };
  try {
    const { size } = fstatSync(fd);
    const from = start < 0 ? Math.max(0, size + start) : Math.min(start, size);
    const bytes = Buffer.alloc(Math.min(length, size - from));
    const count = withPathInError(path, () => readSync(fd, bytes, 0, bytes.length, from));
    return { bytes: bytes.subarray(0, count), start: from, size };
  } finally {
    closeSync(fd);
  }
}

/** The end of a log, however long the log is. */
export const readTail = (path: string, bytes = 4000): string =>
  readRange(path, -bytes, bytes).bytes.toString().trimEnd();

/** Opens a log for appending, and starts it afresh if it is damaged. */
export function openLog(path: string): number {
  const open = (): number => openSync(path, 'a', 0o600);
  const fd = unlessDamaged(open);
  if (fd === undefined) rmSync(path, { recursive: true, force: true });
  return fd ?? open();
}
