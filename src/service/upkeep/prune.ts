import { existsSync, rmSync } from 'node:fs';
import pLimit from 'p-limit';
import type { z } from 'zod';
import { LaybyError, messageOf } from '../../domain/errors';
import { workflowIdOf } from '../../domain/records';
import { isFinished, type Task } from '../../domain/task/task';
import { pruneInstalls } from '../../engine/tasks/install/evict';
import { removePendingProjects } from '../../engine/tasks/left-running';
import { removeCleanWorktree } from '../../engine/tasks/workspace/remove';
import { inheritable } from '../../home/environments';
import { trialsFolder } from '../../home/landing-files';
import { taskFile } from '../../home/task-files';
import type { Output } from '../../operations';
import type { upkeepOperations } from '../../operations/upkeep';
import { inTurn } from '../../system/in-turn';
import type { Context } from '../context';
import { requireLocalTask } from '../tasks/here';
import { expiredWorktrees, type Prunable } from './expired-worktrees';

type PruneInput = z.output<(typeof upkeepOperations)['prune']['input']>;

const CONCURRENCY = 4;

function selectTasks({ ids, older_than = 0 }: PruneInput, { engine }: Context): Task[] {
  const named = new Set(ids.map((id) => engine.view.find('task', id).value));
  for (const task of named) {
    requireLocalTask(engine, task, 'pruned');
    if (isFinished(task)) continue;
    throw new LaybyError('not_allowed', `The task ${task.id} has not finished, so nothing was removed.`, {
      recovery: `layby task cancel ${task.id}`,
    });
  }
  return (named.size > 0 ? [...named] : engine.view.list('task')).filter(
    ({ id, host, finished_at, worktree }) =>
      host === engine.host &&
      finished_at &&
      Date.now() - Date.parse(finished_at) >= older_than &&
      [worktree, taskFile(id, 'runs')].some(existsSync),
  );
}

/** Removes a task's worktree and run files, or returns why they must stay. */
async function prune(
  { id, worktree, git_dir }: Prunable,
  dryRun: boolean,
  { engine, caller }: Context,
): Promise<string | undefined> {
  const task = engine.view.get('task', id);
  if (task && !isFinished(task)) return 'It has been reopened.';
  const unsaved = await removeCleanWorktree({ id, worktree, git_dir }, inheritable(caller.env), dryRun);
  if (unsaved || dryRun) return unsaved;
  for (const folder of [taskFile(id, 'runs'), trialsFolder(id)]) rmSync(folder, { recursive: true, force: true });
  return undefined;
}

export async function pruneTasks(input: PruneInput, context: Context): Promise<Output<'prune'>> {
  const result: Output<'prune'> = { dry_run: input.dry_run, removed: [], kept: [], installs: 0 };
  // Serialized with `reopen`, which would bring the worktree back into use.
  const attempt = (task: Prunable): Promise<string | undefined> =>
    inTurn(workflowIdOf('task', task.id), () => prune(task, input.dry_run, context)).catch(messageOf);
  if (!input.dry_run) await removePendingProjects();
  const expired = input.ids.length > 0 ? [] : await expiredWorktrees(context, input.older_than);
  const tasks = [...selectTasks(input, context), ...expired];
  const reasons = await pLimit(CONCURRENCY).map(tasks, (task) => {
    context.signal.throwIfAborted();
    return attempt(task);
  });
  for (const [index, { id: task_id, worktree, branch }] of tasks.entries()) {
    const reason = reasons[index];
    if (reason) result.kept.push({ task_id, worktree, reason });
    else result.removed.push({ task_id, worktree, branch });
  }
  if (input.ids.length === 0) result.installs = await pruneInstalls(input.older_than ?? 0, input.dry_run);
  return result;
}
