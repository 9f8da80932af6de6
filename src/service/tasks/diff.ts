import { readDiff, withUntrackedFiles } from '../../adapters/git/diff';
import { readDiffstat } from '../../adapters/git/diffstat';
import { hasWorktree } from '../../adapters/git/worktree';
import { awaitsLanding } from '../../domain/landing/landing';
import type { Env } from '../../domain/process';
import { isFinished, type Task } from '../../domain/task/task';
import { examineWork } from '../../engine/landing/finished-work';
import { taskEnv } from '../../engine/tasks/environment';
import { liveDiffBase } from '../../engine/tasks/workspace/base';
import { untouchedScriptChanges } from '../../engine/tasks/workspace/script-changes';
import { inheritable } from '../../home/environments';
import type { Output } from '../../operations';
import type { Context } from '../context';

const STAT_FILES = 5000;

/** Calls `read` on the task's changes, uncommitted ones included. Undefined if it has not begun. */
async function readChanges<T>(
  task: Task,
  { engine, caller }: Context,
  read: (cwd: string, env: Env, range: string[]) => Promise<T>,
): Promise<T | undefined> {
  const env = inheritable(caller.env);
  if (!isFinished(task) && hasWorktree(task.worktree)) {
    const startFrom = task.after.flatMap((other) => engine.view.get('task', other)?.head ?? []);
    const base = await liveDiffBase({ task, startFrom }, env);
    // The task's ignore lists keep copied secrets and files left by its scripts out of the diff.
    const ofScripts = await untouchedScriptChanges(task.id, taskEnv(task.id, env));
    return withUntrackedFiles(task.worktree, taskEnv(task.id, env), ofScripts, (withThem) =>
      read(task.worktree, withThem, [base]),
    );
  }
  if (!task.head) return undefined;
  const [{ base_commit, head } = task] = awaitsLanding(task) ? await examineWork(engine, env, [task]) : [];
  return read(task.git_dir, env, [base_commit, head as string]);
}

export async function diffOf(
  task: Task,
  { stat, max_bytes }: { stat: boolean; max_bytes: number },
  context: Context,
): Promise<Output<'task diff'>> {
  if (stat) {
    const read = await readChanges(task, context, (...changes) => readDiffstat(...changes, STAT_FILES));
    const diffstat = read ?? { files: 0, insertions: 0, deletions: 0, changes: [] };
    return { task_id: task.id, diff: '', diffstat, truncated: diffstat.files > STAT_FILES };
  }
  const diff = (await readChanges(task, context, (...changes) => readDiff(...changes, max_bytes + 1))) ?? '';
  return { task_id: task.id, diff, truncated: Buffer.byteLength(diff) > max_bytes };
}
