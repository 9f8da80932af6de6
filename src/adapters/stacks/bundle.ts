// A bundle is a stack's files as sent to another host: one archive, named by its sha256.

import { lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { StackDefinition } from '../../config/stack-definition';
import { LaybyError, messageOf } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { DAY } from '../../domain/time';
import { makeDir, unlessMissing } from '../../system/files';
import { sha256 } from '../../system/hash';
import { inHome } from '../../system/paths';
import { tryGit } from '../git/git';
import { providers } from './providers';

export const LARGEST_BUNDLE = 32 * 2 ** 20;
const MAX_FILES = 20_000;
const RETENTION_MS = 7 * DAY;

export interface BundleSource {
  definition: StackDefinition;
  dir: string;
  env: Env;
}

export const bundleFile = (name: string): string => inHome('bundles', name);

const isOutside = (dir: string, path: string): boolean => relative(dir, resolve(dir, path)).split('/')[0] === '..';

const refuse = (problem: string): LaybyError =>
  new LaybyError(
    'invalid',
    `The stack's files cannot travel: ${problem}; name what it needs under \`files\` in layby.yaml.`,
    {
      code: 'BUNDLE_REFUSED',
    },
  );

async function selectedFiles({ definition, dir, env }: BundleSource): Promise<string[]> {
  if (definition.files) return definition.files;
  const listed = await tryGit(dir, env, 'ls-files', '--cached', '--others', '--exclude-standard', '-z');
  if (listed.code !== 0) throw refuse(`${dir} is not a git worktree`);
  // The index still lists a file that was deleted.
  return listed.stdout.split('\0').filter((path) => path && lstatSync(join(dir, path), { throwIfNoEntry: false }));
}

/** The paths to bundle, relative to the worktree. Throws if one is outside it, or if they exceed the limits. */
export async function listBundle(source: BundleSource): Promise<string[]> {
  const { definition, dir } = source;
  const paths = new Set<string>();
  let bytes = 0;
  const add = (given: string): void => {
    const [full, path] = [resolve(dir, given), relative(dir, resolve(dir, given))];
    if (isOutside(dir, path)) throw refuse(`${given} is outside the worktree`);
    const stat = lstatSync(full, { throwIfNoEntry: false });
    if (!stat) throw refuse(`there is no ${given}`);
    if (stat.isDirectory()) for (const name of readdirSync(full)) name === '.git' || add(join(path, name));
    if (paths.has(path) || !(stat.isFile() || stat.isSymbolicLink())) return;
    const link = stat.isSymbolicLink() ? readlinkSync(full) : undefined;
    if (link && (isAbsolute(link) || isOutside(dir, join(dirname(path), link))))
      throw refuse(`${path} links to a place outside the worktree`);
    bytes += stat.size;
    if (paths.add(path).size > MAX_FILES || bytes > LARGEST_BUNDLE)
      throw refuse(`they are over the limit of ${LARGEST_BUNDLE / 2 ** 20} MB in ${MAX_FILES} files`);
  };
  for (const path of [...(await selectedFiles(source)), ...providers[definition.provider].files(definition, dir)])
    add(path);
  return [...paths].sort();
}

/** The same files always give the same bytes. */
export async function packBundle(source: BundleSource): Promise<Buffer> {
  const paths = await listBundle(source);
  const { Pack } = await import('tar');
  const pack = new Pack({
    cwd: source.dir,
    gzip: true,
    portable: true,
    noMtime: true,
    noDirRecurse: true,
    strict: true,
  });
  // The folder itself comes first, because an archive cannot be empty.
  for (const path of ['.', ...paths]) pack.add(path);
  return pack.end().concat();
}

/** Unpacks a received bundle. False if it is missing, or if its hash does not match its name. */
export async function unpackBundle(name: string, into: string): Promise<boolean> {
  const file = bundleFile(name);
  const bytes = unlessMissing(() => readFileSync(file));
  if (!bytes || sha256(bytes) !== name) return false;
  utimesSync(file, new Date(), new Date());
  const { extract, list } = await import('tar');
  try {
    let size = 0;
    const check = ({ path, size: entrySize, linkpath }: { path: string; size: number; linkpath?: string }): void => {
      size += entrySize;
      if (size > LARGEST_BUNDLE) throw new Error('it is too large');
      if (isOutside(into, path) || (linkpath && isOutside(into, resolve(into, dirname(path), linkpath))))
        throw new Error(`${path} leaves its folder`);
    };
    list({ file, sync: true, strict: true, onReadEntry: check });
    rmSync(into, { recursive: true, force: true });
    await extract({ file, cwd: makeDir(into), strict: true, preserveOwner: false });
    return true;
  } catch (error) {
    rmSync(into, { recursive: true, force: true });
    throw new LaybyError('invalid', `The bundle ${name} was refused: ${messageOf(error)}.`, { code: 'BUNDLE_REFUSED' });
  }
}

export function dropOldBundles(): void {
  for (const name of readdirSync(makeDir(bundleFile('')))) {
    if (statSync(bundleFile(name)).mtimeMs < Date.now() - RETENTION_MS) rmSync(bundleFile(name));
  }
}
