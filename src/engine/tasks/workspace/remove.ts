import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { tryGit } from '../../../adapters/git/git';
import { unsavedWork } from '../../../adapters/git/unsaved';
import { adminDirOf, hasWorktree } from '../../../adapters/git/worktree';
import type { Env } from '../../../domain/process';
import type { Task } from '../../../domain/task/task';
import { shellQuote } from '../../../domain/text';
import { removeFolder } from '../../../system/folders';
import { inTurn } from '../../../system/in-turn';
import { envIgnoringCopies } from '../environment';
import { untouchedScriptChanges } from './script-changes';

/** Removes a finished task's worktree, or returns why it must stay. */
export async function removeCleanWorktree(
  { id, worktree, git_dir }: Pick<Task, 'id' | 'worktree' | 'git_dir'>,
  userEnv: Env,
  dryRun = false,
): Promise<string | undefined> {
  const present = existsSync(worktree);
  // Files left by `setup` and `check` count as unsaved too: a person's file could be among them.
  const env = envIgnoringCopies(id, userEnv);
  const scriptChanges = present && hasWorktree(worktree) ? await untouchedScriptChanges(id, env) : [];
  const unsaved = present ? await unsavedWork(worktree, env, scriptChanges) : undefined;
  if (unsaved) return unsaved;
  if (present && existsSync(join(adminDirOf(worktree), 'locked')))
    return `It is locked; to allow it, run \`git worktree unlock ${shellQuote(worktree)}\`.`;
  if (dryRun) return undefined;
  // Git would stop halfway at a read-only folder, so it is left only to unregister the worktree.
  await removeFolder(worktree);
  await inTurn(git_dir, () => tryGit(git_dir, env, 'worktree', 'remove', '--force', worktree));
  return undefined;
}
