import { join } from 'node:path';
import type { Env } from '../../domain/process';
import { oneLine } from '../../domain/text';
import { OWN_STASH } from '../task-git/own-stash';
import { currentBranch } from './branch';
import { resolveCommit } from './checkout';
import { git } from './git';
import { isCheckedOut, readStatus } from './status';
import { listSubmodules } from './submodules';
import { hasWorktree } from './worktree';

/** What would be lost with a checkout and its submodules. */
async function unsavedIn(
  checkout: string,
  env: Env,
  isSubmodule: boolean,
  expendable: string[] = [],
): Promise<string | undefined> {
  const { changed, untracked } = await readStatus(checkout, env);
  const names = [...changed, ...untracked]
    .filter((path) => !expendable.includes(path))
    .slice(0, 20)
    .join(', ');
  if (names) return `It has uncommitted or untracked files: ${oneLine(names)}`;
  if (/^[a-z] /m.test(await git(checkout, env, 'ls-files', '-v')))
    return 'It has files marked assume-unchanged, whose edits git does not show.';
  for (const { path } of await listSubmodules(checkout, env)) {
    const unsaved = isCheckedOut(join(checkout, path)) && (await unsavedIn(join(checkout, path), env, true));
    if (unsaved) return `Its submodule ${path} has unsaved work. ${unsaved}`;
  }
  // A submodule's branches and stash go with the worktree. Its HEAD is the commit that the branch records.
  const ownRefs = ['--branches', '--glob=refs/stas[h]', '--not', 'HEAD', '--remotes', '--tags'];
  // `rev-list` reads every branch, one for each task, so it is asked only when no branch is checked out.
  if (!isSubmodule && (await currentBranch(checkout, env))) return undefined;
  const unreferenced = isSubmodule ? ownRefs : ['HEAD', '--not', '--branches', '--tags', '--remotes'];
  const stray = await git(checkout, env, 'rev-list', '--max-count=1', '--abbrev-commit', ...unreferenced);
  return stray ? `Its commit ${stray} is on no branch${isSubmodule ? ' of its remote' : ''}.` : undefined;
}

/** What would be lost with this worktree, in a sentence; undefined if only ignored files and changes to `expendable` ones would. Throws if git cannot tell. */
export async function unsavedWork(worktree: string, env: Env, expendable: string[]): Promise<string | undefined> {
  if (!hasWorktree(worktree)) return 'It is no longer a git worktree, so its files cannot be judged.';
  if (await resolveCommit(worktree, env, OWN_STASH))
    return `It has stashed changes, which \`git stash apply ${OWN_STASH}\` brings back there.`;
  return unsavedIn(worktree, env, false, expendable);
}
