import { readdirSync, statSync } from 'node:fs';
import { tryGit } from '../../adapters/git/git';
import type { Task } from '../../domain/task/task';
import { LONG_RETENTION } from '../../engine/temporal/connection';
import { inheritable } from '../../home/environments';
import { worktreePath } from '../../home/task-files';
import { unlessMissing } from '../../system/files';
import { inHome } from '../../system/paths';
import type { Context } from '../context';

export type Prunable = Pick<Task, 'id' | 'worktree' | 'git_dir' | 'branch'> & { title?: string };

/** The worktrees that have outlived their tasks' records. A younger one with no record may be another cluster's. */
export async function expiredWorktrees({ engine, caller }: Context, olderThan = 0): Promise<Prunable[]> {
  const before = Date.now() - Math.max(olderThan, Number(LONG_RETENTION.seconds) * 1000);
  const found: Prunable[] = [];
  for (const id of unlessMissing(() => readdirSync(inHome('worktrees'))) ?? []) {
    const worktree = worktreePath(id);
    if (engine.view.entry('task', id) || statSync(worktree).mtimeMs > before) continue;
    const query = ['--path-format=absolute', '--git-common-dir', '--abbrev-ref', 'HEAD'];
    const { stdout } = await tryGit(worktree, inheritable(caller.env), 'rev-parse', ...query);
    // List a worktree that git cannot read too; `prune` keeps it and reports the error.
    const [git_dir = '', branch = ''] = stdout.split('\n');
    found.push({ id, worktree, git_dir, branch });
  }
  return found;
}
