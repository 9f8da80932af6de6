// Flushes to disk what other programs have written. Syncing a whole file system costs only as much as is still
// unwritten, whereas syncing each file would take longer the larger the repository is.
import { existsSync, statSync } from 'node:fs';
import { shellQuote } from '../domain/text';
import { Batcher } from './batcher';
import { exec } from './processes/exec';

/** Shell that flushes the file systems of these folders. The `sync` of macOS ignores its arguments, and flushes all. */
export function flushCommand(folders: string[]): string {
  const onePerDisk = new Map(folders.filter(existsSync).map((folder) => [statSync(folder).dev, folder]));
  return `command -p sync -f ${[...onePerDisk.values()].map(shellQuote).join(' ')}`;
}

const flushes = new Batcher<string, void>(Number.POSITIVE_INFINITY, async (folders) => {
  const { code, stderr } = await exec('/bin/sh', ['-c', flushCommand([...new Set(folders)])]);
  if (code !== 0) throw new Error(`The disk could not be flushed: ${stderr.trim()}`);
});

/** Returns once all that has been written on the file systems of these folders is on the disk. */
export const flushDisks = async (...folders: string[]): Promise<void> => void (await flushes.add(folders));
