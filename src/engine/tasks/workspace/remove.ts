import { existsSync } from 'node:fs';
import { git, tryGit } from '../../../adapters/git/git';
import { unsavedWork } from '../../../adapters/git/unsaved';
import { hasWorktree } from '../../../adapters/git/worktree';
import type { Env } from '../../../domain/process';
import type { Task } from '../../../domain/task/task';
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
  if (unsaved || dryRun) return unsaved;
  // Git refuses any worktree with submodules or changes unless it is forced. Forced once, it still keeps a locked one.
  // A worktree that was deleted by hand is only unregistered.
  await inTurn<unknown>(git_dir, () =>
    (present ? git : tryGit)(git_dir, env, 'worktree', 'remove', '--force', worktree),
  );
  return undefined;
}
