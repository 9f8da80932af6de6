import { oneLine } from '../../domain/text';
import type { Env } from '../../home/environments';
import { gitScript, outputOf } from './git';
import { hasWorktree } from './worktree';

// The options of `status` are spelt out, because a user's settings can hide both.
// `rev-list` reads every branch, one for each task, so it is asked only when no branch is checked out.
const QUESTIONS = String.raw`git status --porcelain --untracked-files=normal --ignore-submodules=none && printf '\0' &&
git ls-files -v && printf '\0' &&
case $(git symbolic-ref -q HEAD) in
  refs/heads/*) ;;
  *) git rev-list --max-count=1 --abbrev-commit HEAD --not --branches --tags --remotes ;;
esac`;

/** What would be lost with this worktree, in a sentence; undefined if only ignored files would. Throws if git cannot tell. */
export async function unsavedWork(worktree: string, env: Env): Promise<string | undefined> {
  if (!hasWorktree(worktree)) return 'It is no longer a git worktree, so its files cannot be judged.';
  const answers = outputOf(await gitScript(worktree, env, QUESTIONS), 'Looking for unsaved work');
  const [changes, files = '', stray] = answers.split('\0');
  if (changes) {
    const names = changes.trimEnd().replace(/^.../gm, '').replaceAll('\n', ', ');
    return `It has uncommitted or untracked files: ${oneLine(names)}`;
  }
  if (/^[a-z] /m.test(files)) return 'It has files marked assume-unchanged, whose edits git does not show.';
  return stray ? `Its commit ${stray} is on no branch.` : undefined;
}
