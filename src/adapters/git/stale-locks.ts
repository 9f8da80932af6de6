import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { unlessInaccessible } from '../../system/files';
import { adminDirOf } from './worktree';

/** Removes the lock files that a killed git left, for which git has no command. Nothing may be running in the worktree. */
export function removeStaleLocks(worktree: string, branch: string): void {
  for (const lock of ['index.lock', 'HEAD.lock', 'reftable/tables.list.lock', `../../refs/heads/${branch}.lock`])
    unlessInaccessible(() => rmSync(join(adminDirOf(worktree), lock)));
}
