// Keeps the cache of `install` within its bounds.
import { existsSync } from 'node:fs';
import { lastValidConfig } from '../../../config/home-config';
import type { Engine } from '../../engine';
import { type CachedInstall, cacheNames, discard, hasRoomFor, inCache, isInUse, readCached, spareOf } from './cache';
import { CLAIM_SUFFIX, dropClaim } from './claims';

const KEPT_PER_REPOSITORY = 3;
const MAX_BYTES = 10 * 2 ** 30;

const cachedInstalls = (): CachedInstall[] =>
  cacheNames()
    .flatMap((name) => (name.startsWith('tmp-') ? [] : (readCached(name) ?? [])))
    .sort((a, b) => b.usedAt - a.usedAt);

/** How many installs of its repository were used more recently. */
const rankOf = (install: CachedInstall, all: CachedInstall[]): number =>
  all.filter(({ gitDir }) => gitDir === install.gitDir).indexOf(install);

async function discardUnlessInUse(name: string, path = inCache(name)): Promise<void> {
  if (!isInUse(name) && existsSync(path)) await discard(path);
}

/** Removes what a crash left, and the installs and spare copies that are beyond the bounds. */
export async function tidyInstalls(engine: Engine): Promise<void> {
  for (const name of cacheNames()) {
    if (name.endsWith(CLAIM_SUFFIX)) await dropClaim(engine, name.slice(0, -CLAIM_SUFFIX.length));
    else if (name.startsWith('tmp-') || !readCached(name)) await discardUnlessInUse(name);
  }
  const [all, usedSince] = [cachedInstalls(), Date.now() - lastValidConfig().history.keep_ended];
  let bytes = 0;
  for (const install of all) {
    const { key, usedAt, gitDir } = install;
    const rank = rankOf(install, all);
    // The latest one stays whatever its size, or a large project would never be served.
    const fits = install === all[0] || (bytes + install.bytes <= MAX_BYTES && hasRoomFor(0));
    if (!fits || rank >= KEPT_PER_REPOSITORY || usedAt < usedSince || !existsSync(gitDir)) {
      await discardUnlessInUse(key);
      continue;
    }
    bytes += install.bytes;
    if (rank > 0 || !hasRoomFor(0)) await discardUnlessInUse(key, spareOf(key));
  }
}

/** Removes all but each repository's latest install, and on a full disk those too. Returns the size of each. */
export async function pruneInstalls(unusedMs: number, dryRun: boolean): Promise<{ bytes: number }[]> {
  const all = cachedInstalls();
  const isNeeded = (install: CachedInstall): boolean =>
    rankOf(install, all) === 0 && existsSync(install.gitDir) && hasRoomFor(0);
  const unneeded = all.filter((each) => !isNeeded(each) && !isInUse(each.key) && Date.now() - each.usedAt >= unusedMs);
  const sizes = unneeded.map(({ key, bytes }) => ({ bytes: existsSync(spareOf(key)) ? 2 * bytes : bytes }));
  if (!dryRun) for (const { key } of unneeded) await discardUnlessInUse(key);
  return sizes;
}
