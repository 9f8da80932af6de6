// The files and folders of a checkout that `install.paths` names.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Minimatch } from 'minimatch';
import { gitPaths } from '../../../adapters/git/git';
import type { Env } from '../../../domain/process';
import { unlessInaccessible } from '../../../system/files';

// Only the wildcards that git has too, since the same globs make git ignore the paths.
const AS_GIT = { dot: true, nobrace: true, noext: true, nonegate: true, nocomment: true };

/** A function that gives the outermost match of `globs` that a file is, or lies in. */
export function installedPathOf(globs: string[]): (file: string) => string | undefined {
  const matchers = globs.map((glob) => new Minimatch(glob, AS_GIT));
  const find = (path: string): string | undefined =>
    path === '.' ? undefined : (find(dirname(path)) ?? (matchers.some((each) => each.match(path)) ? path : undefined));
  return find;
}

/** The tracked files, and every folder above one. */
async function trackedPaths(checkout: string, env: Env): Promise<Set<string>> {
  const tracked = new Set(['.']);
  for (const file of await gitPaths(checkout, env, 'ls-files', '-z', '--recurse-submodules'))
    for (let path = file; !tracked.has(path); path = dirname(path)) tracked.add(path);
  return tracked;
}

/** The outermost matches that hold nothing tracked. It follows no symbolic link, so all are inside the checkout. */
export async function findInstalled(checkout: string, env: Env, globs: string[]): Promise<string[]> {
  const matchers = globs.map((glob) => new Minimatch(glob, AS_GIT));
  const tracked = await trackedPaths(checkout, env);

  async function search(folder: string, insideMatch: boolean): Promise<string[]> {
    // A large tree must not hold up the daemon.
    await setImmediate();
    const found: string[] = [];
    for (const entry of unlessInaccessible(() => readdirSync(join(checkout, folder), { withFileTypes: true })) ?? []) {
      const path = join(folder, entry.name);
      if (entry.name === '.git' || (tracked.has(path) && !entry.isDirectory())) continue;
      const matches = insideMatch || matchers.some((matcher) => matcher.match(path));
      if (matches && !tracked.has(path)) found.push(path);
      else if (entry.isDirectory() && (matches || matchers.some((matcher) => matcher.match(path, true))))
        found.push(...(await search(path, matches)));
    }
    return found;
  }
  return search('.', false);
}

/** The outermost untracked files and folders, ignored ones included, that neither hold nor are among `except`. */
export async function untrackedPaths(checkout: string, env: Env, except: string[]): Promise<string[]> {
  const listed = await gitPaths(checkout, env, 'ls-files', '-z', '--others', '--directory');
  return listed
    .map((path) => path.replace(/\/$/, ''))
    .filter((path) => !except.some((kept) => `${kept}/`.startsWith(`${path}/`) || path.startsWith(`${kept}/`)));
}
