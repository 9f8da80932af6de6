// Private copies that a confined program sees, on Linux, in the place of folders that it could not use as they are.
import { cpSync, lstatSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { makeDir, readText, unlessDamaged, unlessInaccessible, writeUnsynced } from '../../system/files';
import { realPathOf } from '../agents/sandbox/real-path';
import { adminDirOf, hasWorktree } from '../git/worktree';
import type { Confinement } from './rules';

export interface StandIn {
  path: string;
  copy: string;
}

const standInFolder = (cwd: string, name: string): string => join(adminDirOf(cwd), 'layby', name);

/** Installers of hooks write in these shared folders, so a checkout gets copies, to which the user's files are added. */
function hookStandIns({ cwd, gitDir, readsOnly }: Confinement): StandIn[] {
  if (readsOnly || !hasWorktree(cwd)) return [];
  return ['hooks', 'info'].flatMap((name) => {
    const [shared, copy] = [join(gitDir, name), standInFolder(cwd, name)];
    // A link leads to files of the project, whose own links would break in a copy.
    if (!lstatSync(shared, { throwIfNoEntry: false })?.isDirectory()) return [];
    makeDir(copy);
    for (const entry of readdirSync(shared).filter((each) => !each.endsWith('.sample'))) {
      rmSync(join(copy, entry), { recursive: true, force: true });
      cpSync(join(shared, entry), join(copy, entry), { recursive: true, verbatimSymlinks: true });
    }
    return { path: realPathOf(shared), copy };
  });
}

const SSH_SETTINGS = '/etc/ssh/ssh_config.d';

/** In a user namespace root's files seem to be nobody's, and ssh then refuses to start. A copy is the user's. */
function sshStandIns({ cwd }: Confinement): StandIn[] {
  const names = unlessInaccessible(() => readdirSync(SSH_SETTINGS)) ?? [];
  if (names.length === 0 || !hasWorktree(cwd)) return [];
  const copy = makeDir(standInFolder(cwd, 'ssh'));
  for (const name of names)
    writeUnsynced(
      join(copy, name),
      unlessDamaged(() => unlessInaccessible(() => readText(join(SSH_SETTINGS, name)))) ?? '',
    );
  return [{ path: realPathOf(SSH_SETTINGS), copy }];
}

export const standInsFor = (confinement: Confinement): StandIn[] => [
  ...hookStandIns(confinement),
  ...sshStandIns(confinement),
];
