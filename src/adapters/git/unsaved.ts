import type { Env } from '../../domain/process';
import { oneLine } from '../../domain/text';
import { git, tryGit } from './git';
import { hasWorktree } from './worktree';

/** Describes what removing this worktree would lose; undefined if only ignored files. Throws if git cannot tell. */
export async function unsavedWork(worktree: string, env: Env): Promise<string | undefined> {
  if (!hasWorktree(worktree)) return 'It is no longer a git worktree, so its files cannot be judged.';
  // Both options are spelt out, because a user's settings can hide what they show.
  const changes = await git(
    worktree,
    env,
    'status',
    '--porcelain',
    '--untracked-files=normal',
    '--ignore-submodules=none',
  );
  if (changes) {
    const names = changes.replace(/^.../gm, '').replaceAll('\n', ', ');
    return `It has uncommitted or untracked files: ${oneLine(names)}`;
  }
  if (/^[a-z] /m.test(await git(worktree, env, 'ls-files', '-v')))
    return 'It has files marked assume-unchanged, whose edits git does not show.';
  // `rev-list` reads every branch, one for each task, so it is asked only when no branch is checked out.
  if ((await tryGit(worktree, env, 'symbolic-ref', '-q', 'HEAD')).stdout.startsWith('refs/heads/')) return undefined;
  const unreferenced = ['HEAD', '--not', '--branches', '--tags', '--remotes'];
  const stray = await git(worktree, env, 'rev-list', '--max-count=1', '--abbrev-commit', ...unreferenced);
  return stray ? `Its commit ${stray} is on no branch.` : undefined;
}
