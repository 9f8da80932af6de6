// The results of `install.run`, a folder for each key. Whatever is in one was flushed under a temporary name and
// then renamed, and is renamed again before it is removed. So a crash or a power cut leaves only temporary folders.
import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, renameSync, statfsSync, statSync, utimesSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../../domain/time';
import {
  makeDir,
  readOrDiscard,
  syncToDisk,
  unlessInaccessible,
  unlessMissing,
  writeJson,
} from '../../../system/files';
import { flushDisks } from '../../../system/flush';
import { copyFolder, folderBytes, removeFolder } from '../../../system/folders';
import { inTurn } from '../../../system/in-turn';
import { log } from '../../../system/log';
import { inHome } from '../../../system/paths';
import { placeSnapshot, type Snapshot, takeSnapshot } from './snapshot';

interface Manifest extends Snapshot {
  gitDir: string;
  bytes: number;
}

export interface CachedInstall extends Manifest {
  key: string;
  usedAt: number;
}

/** The room that the cache leaves to real work. */
const RESERVE_BYTES = 2 * 2 ** 30;
/** A copy that filled the disk would fail the server's and the agents' writes too. */
const MARGIN_BYTES = 64 * 2 ** 20;
/** A task's start flushes the disk, and would wait for a copy that was being written meanwhile. */
const SPARE_DELAY_MS = 2 * SECOND;

export const inCache = (...parts: string[]): string => inHome('installs', ...parts);
export const cacheNames = (): string[] => unlessMissing(() => readdirSync(inCache())) ?? [];
export const spareOf = (key: string): string => inCache(key, 'spare');
const filesOf = (key: string): string => inCache(key, 'files');

/** The keys and temporary folders that this daemon is working with, once for each use. */
const namesInUse: string[] = [];
const usesOf = (name: string): number => namesInUse.filter((each) => each === name).length;
export const isInUse = (name: string): boolean => usesOf(name) > 0;

async function using<T>(name: string, work: () => Promise<T>): Promise<T> {
  namesInUse.push(name);
  try {
    return await work();
  } finally {
    namesInUse.splice(namesInUse.indexOf(name), 1);
  }
}

/** Gives `work` an unused path in the cache, and removes what it leaves there. */
function withTemporary<T>(work: (path: string) => Promise<T>): Promise<T> {
  const path = join(makeDir(inCache()), `tmp-${randomUUID()}`);
  return using(basename(path), () => work(path).finally(() => removeFolder(path)));
}

/** Renames durably. Returns false if there is nothing at `from`. */
function moveOut(from: string, to: string): boolean {
  if (!existsSync(from)) return false;
  renameSync(from, to);
  syncToDisk(inCache());
  return true;
}

async function publish(temporary: string, path: string): Promise<void> {
  await flushDisks(temporary);
  renameSync(temporary, path);
}

export const discard = (path: string): Promise<unknown> => withTemporary(async (trash) => moveOut(path, trash));

export function hasRoomFor(bytes: number, reserve = RESERVE_BYTES): boolean {
  const { bavail, bsize } = statfsSync(inHome());
  return bavail * bsize > bytes + reserve;
}

const isWhole = (folder: string, { paths, mentions }: Snapshot): boolean =>
  existsSync(folder) &&
  [...paths, ...mentions].every((path) => unlessInaccessible(() => lstatSync(join(folder, path))));

/** Undefined if there is none, or if it is damaged. */
export function readCached(key: string): CachedInstall | undefined {
  const manifest = unlessInaccessible(() => readOrDiscard<Manifest>(inCache(key, 'manifest.json')));
  if (!manifest?.paths || !isWhole(filesOf(key), manifest)) return undefined;
  return { ...manifest, key, usedAt: statSync(filesOf(key)).mtimeMs };
}

/** Without the home's own path, which a file may hold escaped, or with its links resolved. */
const originOf = (checkout: string): string => `/${relative(inHome(), checkout)}`;

/** Keeps `paths` of a checkout in the home under `key`. */
export function storeInstall(
  { key, gitDir, paths }: Pick<CachedInstall, 'key' | 'gitDir' | 'paths'>,
  checkout: string,
  signal?: AbortSignal,
): Promise<void> {
  const store = async (temporary: string): Promise<void> => {
    if (readCached(key)) return;
    await discard(inCache(key));
    let bytes = 0;
    for (const path of paths) bytes += await folderBytes(join(checkout, path));
    if (!hasRoomFor(bytes, MARGIN_BYTES)) throw new Error(`The disk of ${inHome()} has no room for a copy.`);
    const snapshot = await takeSnapshot(
      checkout,
      { paths, origin: originOf(checkout) },
      join(temporary, 'files'),
      signal,
    );
    writeJson(join(temporary, 'manifest.json'), {
      ...snapshot,
      gitDir,
      bytes: await folderBytes(temporary),
    } satisfies Manifest);
    await publish(temporary, inCache(key));
  };
  return inTurn(inCache(key), () => using(key, () => withTemporary(store)));
}

/** Gives a checkout in the home its own copy of what is kept under `key`. Returns false if nothing is. */
export async function restoreInstall(key: string, checkout: string, signal?: AbortSignal): Promise<boolean> {
  const cached = readCached(key);
  if (!cached) return false;
  const restore = async (copy: string): Promise<boolean> => {
    utimesSync(filesOf(key), new Date(), new Date());
    if (!moveOut(spareOf(key), copy) || !isWhole(copy, cached)) {
      await removeFolder(copy);
      // With no room for a copy, the cache gives up its own, unless another task is reading that.
      const givesWay = !hasRoomFor(cached.bytes, MARGIN_BYTES) && usesOf(key) === 1;
      if (!givesWay || !moveOut(filesOf(key), copy)) await copyFolder(filesOf(key), copy, signal);
    }
    signal?.throwIfAborted();
    await placeSnapshot(cached, copy, checkout, originOf(checkout));
    return true;
  };
  return using(key, () => withTemporary(restore));
}

/** Makes the copy that the next checkout takes by a rename, if the disk has room. It does not throw. */
export async function prepareSpare(key: string, stopping: AbortSignal, delayMs = SPARE_DELAY_MS): Promise<void> {
  async function prepare(): Promise<void> {
    const cached = readCached(key);
    if (stopping.aborted || !cached || existsSync(spareOf(key)) || !hasRoomFor(cached.bytes)) return;
    await withTemporary(async (copy) => {
      await copyFolder(filesOf(key), copy, stopping);
      await publish(copy, spareOf(key));
    });
  }
  await sleep(delayMs, undefined, { ref: false });
  await inTurn(inCache(key), () => using(key, prepare)).catch((error) =>
    log('could not make a spare copy of installed files', error),
  );
}
