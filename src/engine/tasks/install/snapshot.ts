// Takes installed paths out of one checkout and puts them into another.
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode, unlessInaccessible } from '../../../system/files';
import { copyFolder } from '../../../system/folders';
import { exec } from '../../../system/processes/exec';

export interface Snapshot {
  paths: string[];
  /** The first checkout's path, or enough of its end to tell it from any other's. */
  origin: string;
  /** The text files and links that hold `origin`, as pnpm's `.bin` scripts do. */
  mentions: string[];
}

async function findMentions(folder: string, origin: string, signal?: AbortSignal): Promise<string[]> {
  const options = { cwd: folder, env: { PATH: process.env.PATH ?? '/usr/bin:/bin', LC_ALL: 'C' }, signal };
  const holdsOrigin = `*${origin.replace(/[\\*?[]/g, '\\$&')}*`;
  const [files, links] = await Promise.all([
    exec('find', ['.', '-type', 'f', '-exec', 'grep', '-lIF', '--null', '-e', origin, '{}', '+'], options),
    exec('find', ['.', '-type', 'l', '-lname', holdsOrigin, '-print0'], options),
  ]);
  // `grep` also fails when it finds nothing, but then says nothing.
  const failure = files.stderr || links.stderr;
  if (failure) throw new Error(`${folder} could not be searched: ${failure.split('\n')[0]}`);
  return (files.stdout + links.stdout).split('\0').filter(Boolean);
}

/** Copies `paths` of a checkout into the new folder `into`. */
export async function takeSnapshot(
  checkout: string,
  { paths, origin }: Omit<Snapshot, 'mentions'>,
  into: string,
  signal?: AbortSignal,
): Promise<Snapshot> {
  mkdirSync(into, { recursive: true });
  for (const path of paths) {
    mkdirSync(dirname(join(into, path)), { recursive: true });
    await copyFolder(join(checkout, path), join(into, path), signal);
  }
  return { paths, origin, mentions: await findMentions(into, origin, signal) };
}

function replaceIn(path: string, from: string, to: string): void {
  const stats = lstatSync(path);
  const isLink = stats.isSymbolicLink();
  // Latin-1 keeps every byte, whatever the file's encoding.
  const asBytes = (text: string): string => Buffer.from(text).toString('latin1');
  const before = isLink ? readlinkSync(path, 'latin1') : readFileSync(path, 'latin1');
  const after = Buffer.from(before.split(asBytes(from)).join(asBytes(to)), 'latin1');
  rmSync(path);
  if (isLink) symlinkSync(after, path);
  else {
    writeFileSync(path, after);
    chmodSync(path, stats.mode);
  }
}

/** An agent may have put a link in a folder's place, which would lead layby's own writes out of the checkout. */
function makeFolderInside(checkout: string, folder: string): void {
  if (folder === '.') return;
  makeFolderInside(checkout, dirname(folder));
  const path = join(checkout, folder);
  if (!existsSync(path)) mkdirSync(path);
  if (!realpathSync(path).startsWith(`${realpathSync(checkout)}/`))
    throw new Error(`${path} is a link that leads out of the checkout, so \`install\` puts nothing there.`);
}

/** Moves the paths of `copy`, a snapshot's files that nobody else uses, into a checkout whose `origin` is `name`. */
export async function placeSnapshot(snapshot: Snapshot, copy: string, checkout: string, name: string): Promise<void> {
  for (const file of snapshot.mentions) replaceIn(join(copy, file), snapshot.origin, name);
  for (const path of snapshot.paths) {
    const [from, to] = [join(copy, path), join(checkout, path)];
    makeFolderInside(checkout, dirname(path));
    // This commit tracks it.
    if (unlessInaccessible(() => lstatSync(to))) continue;
    try {
      renameSync(from, to);
    } catch (error) {
      // Another file system, or a read-only folder.
      if (!['EXDEV', 'EACCES'].includes(errorCode(error) ?? '')) throw error;
      await copyFolder(from, to);
    }
  }
}
