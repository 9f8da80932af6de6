import { cpSync, existsSync, lstatSync, realpathSync, rmSync, statSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import type { Env } from '../../domain/process';
import { isBlank, isTruncated } from '../../system/blank-files';
import { readText, unlessDamaged, unlessInaccessible, writeAtomic } from '../../system/files';
import { excludePattern, extendExcludes } from './excludes';
import { git, gitPaths, isGitFolder } from './git';
import { isCheckedOut } from './status';
import { listSubmodules } from './submodules';

async function listCopies(repo: string, env: Env, patterns: string[]): Promise<string[]> {
  if (isGitFolder(repo)) return [];
  const specs = patterns.flatMap((pattern) => [`:(glob)${pattern}`, `:(glob)${pattern.replace(/\/$/, '')}/**`]);
  return gitPaths(repo, env, 'ls-files', '--others', '-z', '--', ...specs);
}

/** The lines of a list that name a path, as `excludePattern` writes them. */
export const listedIn = (excludes: string): Set<string> =>
  new Set(unlessDamaged(() => readText(excludes))?.match(/^\/.*/gm));

const copy = (repo: string, worktree: string, file: string, dereference = false): void => {
  rmSync(join(worktree, file), { recursive: true, force: true });
  cpSync(join(repo, file), join(worktree, file), {
    recursive: true,
    preserveTimestamps: true,
    dereference,
    verbatimSymlinks: !dereference,
  });
};

/** Whether a copied link would lead nowhere from the worktree, or back into the user's checkout. */
function linkWouldMislead(repo: string, worktree: string, file: string): boolean {
  if (!lstatSync(join(repo, file)).isSymbolicLink() || !existsSync(join(repo, file))) return false;
  const target = unlessInaccessible(() => realpathSync(join(worktree, file)));
  return !target || (target.startsWith(`${realpathSync(repo)}/`) && !target.startsWith(`${realpathSync(worktree)}/`));
}

function copyAll(repo: string, worktree: string, all: string[]): void {
  // This runs outside the sandbox, so it follows no link that an agent has put in a folder's place.
  const isInside = (folder: string): boolean =>
    folder === '.' ||
    (isInside(dirname(folder)) &&
      (lstatSync(join(worktree, folder), { throwIfNoEntry: false })?.isDirectory() ?? true));
  const files = all.filter((file) => isInside(dirname(file)));
  for (const file of files) copy(repo, worktree, file);
  for (const file of files) if (linkWouldMislead(repo, worktree, file)) copy(repo, worktree, file, true);
}

function isNewer(source: string, target: string): boolean {
  const copied = unlessInaccessible(() => lstatSync(target));
  // A copy's time is rounded.
  return !copied || (unlessInaccessible(() => statSync(source).mtimeMs) ?? 0) > copied.mtimeMs + 1;
}

/**
 * Copies the untracked files that match `patterns` from the user's checkout into a worktree, unless its copy is as new.
 * It lists them in `excludes`, beside the user's own global list: they are usually secrets, and not always ignored.
 */
export async function copyUntracked(
  repo: string,
  env: Env,
  patterns: string[],
  worktree: string,
  excludes: string,
): Promise<void> {
  const listed = await listCopies(repo, env, patterns);
  // The branch may track what the user's checkout does not.
  const tracked = new Set(listed.length > 0 ? await gitPaths(worktree, env, 'ls-files', '-z') : []);
  const files = listed.filter((file) => !tracked.has(file));
  const earlier = listedIn(excludes);
  await extendExcludes(repo, env, files, excludes);
  // A copy stays in the worktree when its original, or its pattern, has gone.
  const listedNow = listedIn(excludes);
  const dropped = [...earlier].filter((line) => !listedNow.has(line));
  if (dropped.length > 0) writeAtomic(excludes, `${readText(excludes)}${dropped.join('\n')}\n`);
  const outdated = files.filter((file) => isNewer(join(repo, file), join(worktree, file)));
  copyAll(repo, worktree, outdated);
  await copyIntoSubmodules(repo, env, patterns, worktree);
}

/** What a pattern asks for inside `folder`. */
function patternBelow(folder: string, pattern: string): string | undefined {
  const plain = normalize(pattern);
  if (plain.startsWith(`${folder}/`)) return plain.slice(folder.length + 1) || '**';
  return plain.startsWith('**/') ? plain : undefined;
}

/** Git lists no files of a submodule, and each has a list of its own of what to ignore. */
async function copyIntoSubmodules(repo: string, env: Env, patterns: string[], worktree: string): Promise<void> {
  const gitFolderOf = (checkout: string): Promise<string> => git(checkout, env, 'rev-parse', '--absolute-git-dir');
  for (const { path } of await listSubmodules(worktree, env)) {
    const inner = patterns.flatMap((pattern) => patternBelow(path, pattern) ?? []);
    const [from, to] = [join(repo, path), join(worktree, path)];
    if (inner.length === 0 || !isCheckedOut(from) || !isCheckedOut(to)) continue;
    const gitFolder = await gitFolderOf(to);
    // An agent may have pointed it elsewhere.
    if (gitFolder.startsWith(`${await gitFolderOf(worktree)}/`))
      await copyUntracked(from, env, inner, to, join(gitFolder, 'info/exclude'));
  }
}

/** Copies those files again that have gone from the worktree, as with `git clean -x`. */
export async function restoreCopies(
  repo: string,
  env: Env,
  patterns: string[],
  worktree: string,
  excludes: string,
): Promise<void> {
  const listed = listedIn(excludes);
  const isGone = (file: string): boolean =>
    listed.has(excludePattern(file)) && !unlessInaccessible(() => lstatSync(join(worktree, file)));
  const gone = (await listCopies(repo, env, patterns)).filter(isGone);
  copyAll(repo, worktree, gone);
}

/** Rewrites `excludes` if it is damaged, or secrets would be committed, and copies blank files again. */
export async function repairCopies(
  repo: string,
  env: Env,
  patterns: string[],
  worktree: string,
  excludes: string,
  checkFiles: boolean,
): Promise<void> {
  const damaged = !existsSync(excludes) || isTruncated(excludes);
  // The source checkout may have been another task's worktree, since removed.
  if (!damaged && !(checkFiles && existsSync(join(repo, '.git')))) return;
  const files = await listCopies(repo, env, patterns);
  if (damaged) await extendExcludes(repo, env, files, excludes);
  for (const file of files) if (isBlank(join(worktree, file))) copy(repo, worktree, file);
}
