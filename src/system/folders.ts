// Whole folders, through programs: Node's own calls would fill its thread pool for seconds.
import { lstatSync } from 'node:fs';
import { unlessMissing } from './files';
import { exec } from './processes/exec';

/** Clone files where the file system can, and copy them elsewhere. */
const CLONE = process.platform === 'darwin' ? '-c' : '--reflink=auto';

export async function removeFolder(path: string): Promise<void> {
  if (!unlessMissing(() => lstatSync(path)) || (await exec('rm', ['-rf', path])).code === 0) return;
  // Tools such as Go leave read-only folders.
  await exec('chmod', ['-R', 'u+rwX', path]);
  const { code, stderr } = await exec('rm', ['-rf', path]);
  if (code !== 0) throw new Error(`${path} could not be removed: ${stderr.split('\n')[0]}`);
}

/** Copies to a new path, with modes, times and symbolic links as they are. Hard links become separate files. */
export async function copyFolder(from: string, to: string, signal?: AbortSignal): Promise<void> {
  const args = ['-R', '-P', '-p', from, to];
  if ((await exec('cp', [CLONE, ...args], { signal })).code === 0) return;
  signal?.throwIfAborted();
  // Not every `cp` has the flag, and that of an older macOS fails where it cannot clone.
  await removeFolder(to);
  const { code, stderr } = await exec('cp', args, { signal });
  if (code !== 0) throw new Error(`${from} could not be copied: ${stderr.split('\n')[0]}`);
}

export async function folderBytes(path: string): Promise<number> {
  return (Number.parseInt((await exec('du', ['-sk', path])).stdout, 10) || 0) * 1024;
}
