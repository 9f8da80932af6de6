// `git worktree add` leaves every submodule empty.

import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Env } from '../../domain/process';
import { unlessInaccessible } from '../../system/files';
import { sha256 } from '../../system/hash';
import type { ExecResult } from '../../system/processes/exec';
import { resolveCommit } from './checkout';
import { git, gitAnswer, isGitFolder, outputOf, tryGit } from './git';
import { isCheckedOut, readStatus } from './status';

export interface Submodule {
  name: string;
  path: string;
}

export async function listSubmodules(checkout: string, env: Env): Promise<Submodule[]> {
  if (!existsSync(join(checkout, '.gitmodules'))) return [];
  const query = ['config', '-z', '--file', '.gitmodules', '--get-regexp', '^submodule\\..*\\.path$'];
  const entries = ((await gitAnswer(checkout, env, ...query)) ?? '').matchAll(
    /submodule\.([^\0]+?)\.path\n([^\0]+)\0/g,
  );
  return [...entries]
    .map(([, name = '', path = '']) => ({ name, path }))
    .filter(({ name, path }) => !`${name}/${path}`.split('/').includes('..') && existsSync(join(checkout, path)));
}

/** A clone that was made a submodule afterwards has kept its git folder where it was. */
const copiesOf = ({ name, path }: Submodule, gitFolders: string[]): string[] =>
  gitFolders
    .flatMap((folder) => [
      join(folder, 'modules', name),
      ...(basename(folder) === '.git' ? [join(folder, '..', path, '.git')] : []),
    ])
    .filter(isGitFolder);

async function updateSubmodule(checkout: string, env: Env, submodule: Submodule, gitFolders: string[]): Promise<void> {
  const { name, path } = submodule;
  const [folder, copies] = [join(checkout, path), copiesOf(submodule, gitFolders)];
  const [copy] = copies;
  const url = await gitAnswer(checkout, env, 'config', `submodule.${name}.url`);
  // The user has not asked for this one.
  if (!isCheckedOut(folder) && !copy && !url) return;
  // Settings for this call alone, since `--init` would write to the user's config.
  const update = (from: string, ...settings: string[]): Promise<ExecResult> => {
    const options = [`submodule.${name}.url=${from}`, `submodule.${name}.active=true`, ...settings].flatMap((each) => [
      '-c',
      each,
    ]);
    return tryGit(
      checkout,
      env,
      ...options,
      '--literal-pathspecs',
      'submodule',
      'update',
      '-q',
      '--checkout',
      '--',
      path,
    );
  };
  const origin = (copy && (await gitAnswer(copy, env, 'config', 'remote.origin.url'))) ?? url ?? '.';
  const isNew = !isCheckedOut(folder);
  // A copy on this disk needs no network and no login. Only a commit that it lacks is fetched from the remote.
  const local = copy ? await update(copy, 'protocol.file.allow=always', `url.${copy}.insteadOf=${origin}`) : undefined;
  if (copy && isNew && isCheckedOut(folder)) await git(folder, env, 'config', 'remote.origin.url', origin);
  if (local?.code !== 0) outputOf(await update(origin), `Checking out the submodule ${path}`);
  if (isCheckedOut(folder)) await updateSubmodules(folder, env, copies);
}

/** Puts the submodules that the user has, or `only` these, at the commits in the index. `gitFolders` may hold copies. */
export async function updateSubmodules(
  checkout: string,
  env: Env,
  gitFolders: string[],
  only?: string[],
): Promise<void> {
  for (const submodule of await listSubmodules(checkout, env))
    if (only?.includes(submodule.path) ?? true) await updateSubmodule(checkout, env, submodule, gitFolders);
}

/** Whether a submodule's commit outlives this worktree: its remote has it, or the user's own copy does. */
export async function isSubmoduleCommitKept(
  worktree: string,
  env: Env,
  submodule: Submodule,
  commit: string,
  gitFolders: string[],
): Promise<boolean> {
  const folder = join(worktree, submodule.path);
  if (!isCheckedOut(folder)) return true;
  if (await gitAnswer(folder, env, 'for-each-ref', '--count=1', '--contains', commit, 'refs/remotes')) return true;
  for (const copy of copiesOf(submodule, gitFolders)) if (await resolveCommit(copy, env, commit)) return true;
  return false;
}

/** Differs whenever the uncommitted files of a submodule do. */
export async function submoduleFingerprint(folder: string, env: Env): Promise<string> {
  const { changed, untracked } = isCheckedOut(folder)
    ? await readStatus(folder, env)
    : { changed: [], untracked: readdirSync(folder, { recursive: true, encoding: 'utf8' }) };
  const changedAt = (path: string): number | undefined =>
    unlessInaccessible(() => lstatSync(join(folder, path)).ctimeMs);
  return sha256(JSON.stringify([...changed, ...untracked].map((path) => [path, changedAt(path)])));
}
