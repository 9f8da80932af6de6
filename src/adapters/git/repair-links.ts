// Repairs the small files that link a worktree to its repository. Git neither fsyncs nor repairs them.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isBlank, isTruncated } from '../../system/blank-files';
import { readText, unlessDamaged, unlessMissing, writeAtomic } from '../../system/files';

/** With reftable, the file `HEAD` only stands in for the ref. */
const REFTABLE_PLACEHOLDER = '.invalid';

const adminDirs = (gitDir: string): string[] =>
  (unlessMissing(() => readdirSync(join(gitDir, 'worktrees'))) ?? []).map((name) => join(gitDir, 'worktrees', name));

/** The `.git` file that an admin folder points to; undefined if its `gitdir` file is missing or truncated. */
function linkOf(admin: string): string | undefined {
  const file = join(admin, 'gitdir');
  const text = isTruncated(file) ? undefined : readText(file);
  return text && resolve(admin, text.trim());
}

/** Git records a worktree's real path. */
const linkAt = (worktree: string): string => join(realpathSync(dirname(worktree)), basename(worktree), '.git');

function rewriteIfTruncated(file: string, line: string): boolean {
  if (!isTruncated(file)) return false;
  writeAtomic(file, `${line}\n`);
  return true;
}

/** Git ends an index with a checksum, or with zeros under `index.skipHash`, but checks neither when it reads one. */
export function hasDamagedIndex(admin: string): boolean {
  const index = unlessDamaged(() => unlessMissing(() => readFileSync(join(admin, 'index'))));
  if (index?.toString('latin1', 0, 4) !== 'DIRC') return true;
  const endsWith = (hash: string, bytes: number): boolean =>
    createHash(hash).update(index.subarray(0, -bytes)).digest().equals(index.subarray(-bytes));
  return !(index.subarray(-20).every((byte) => byte === 0) || endsWith('sha1', 20) || endsWith('sha256', 32));
}

/** One empty `commondir`, whichever worktree's it is, stops git from listing branches or adding a worktree. */
export function repairCommonDirs(gitDir: string): void {
  for (const admin of adminDirs(gitDir)) rewriteIfTruncated(join(admin, 'commondir'), '../..');
}

/** Rewrites a worktree's damaged link files. Returns true if any of them, or the index, was damaged. */
export function repairLinks(gitDir: string, worktree: string, branch: string): boolean {
  const link = join(worktree, '.git');
  // A folder that has had `git init`, or has lost its link altogether, is no worktree any more.
  if (!existsSync(link) || existsSync(join(link, 'objects'))) return false;
  const adminName = basename(isTruncated(link) ? worktree : (readText(link) ?? '').trim());
  const admins = adminDirs(gitDir);
  const admin =
    admins.find((each) => basename(each) === adminName && [undefined, linkAt(worktree)].includes(linkOf(each))) ??
    admins.find((each) => linkOf(each) === linkAt(worktree));
  if (!admin) return false;
  for (const name of ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'ORIG_HEAD'])
    if (isBlank(join(admin, name))) rmSync(join(admin, name));
  return [
    rewriteIfTruncated(link, `gitdir: ${admin}`),
    rewriteIfTruncated(join(admin, 'gitdir'), linkAt(worktree)),
    rewriteIfTruncated(join(admin, 'commondir'), '../..'),
    rewriteIfTruncated(
      join(admin, 'HEAD'),
      `ref: refs/heads/${existsSync(join(admin, 'reftable')) ? REFTABLE_PLACEHOLDER : branch}`,
    ),
    hasDamagedIndex(admin),
  ].includes(true);
}

/**
 * Unregisters a disposable checkout if its git files are damaged, since they would fail the user's `git gc`. An admin
 * folder with the same name and no readable `gitdir` is removed too, so first repair any worktree of that name.
 */
export function unregisterIfDamaged(gitDir: string, checkout: string): void {
  const link = existsSync(dirname(checkout)) ? linkAt(checkout) : undefined;
  const name = basename(checkout);
  for (const admin of adminDirs(gitDir)) {
    if (!new RegExp(`^${name}\\d*$`).test(basename(admin))) continue;
    const owner = linkOf(admin);
    const damaged = (): boolean => [owner as string, join(admin, 'HEAD')].some(isTruncated) || hasDamagedIndex(admin);
    if (owner === undefined || (owner === link && damaged())) rmSync(admin, { recursive: true, force: true });
  }
}
