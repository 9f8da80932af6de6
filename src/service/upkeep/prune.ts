import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import type { z } from 'zod';
import { LaybyError, messageOf } from '../../domain/errors';
import type { Env } from '../../domain/process';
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
import { folderBytes, removeFolder } from '../../system/folders';
import { inTurn } from '../../system/in-turn';
import { log } from '../../system/log';
import type { Context } from '../context';
import { requireLocalTask } from '../tasks/here';
import { expiredWorktrees, type Prunable } from './expired-worktrees';
import { deleteBranch, spentBranchOf } from './spent-branches';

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
  const oldestFirst = engine.view.list('task').sort((a, b) => (a.created_at < b.created_at ? -1 : 1));
  return (named.size > 0 ? [...named] : oldestFirst).filter(
    ({ host, finished_at }) =>
      host === engine.host && finished_at && Date.now() - Date.parse(finished_at) >= older_than,
  );
}

const runFoldersOf = (id: string): string[] => [taskFile(id, 'runs'), trialsFolder(id)];

/** Removes a task's worktree and run files and gives their size, or says why they must stay. */
async function pruneFiles(task: Prunable, env: Env, dryRun: boolean): Promise<{ bytes: number } | { reason: string }> {
  const sizes = await Promise.all([task.worktree, ...runFoldersOf(task.id)].filter(existsSync).map(folderBytes));
  const reason = await removeCleanWorktree(task, env, dryRun);
  if (reason) return { reason };
  if (!dryRun) for (const folder of runFoldersOf(task.id)) await removeFolder(folder);
  return { bytes: sizes.reduce((sum, size) => sum + size, 0) };
}

/** Does `work` in turn with `reopen`, which would bring the task back into use. A failure becomes a reason. */
function whileFinished<T>(
  { engine, signal }: Context,
  id: string,
  work: () => Promise<T>,
): Promise<T | { reason: string }> {
  signal.throwIfAborted();
  return inTurn(workflowIdOf('task', id), async () => {
    const task = engine.view.get('task', id);
    return task && !isFinished(task) ? { reason: 'It has been reopened.' } : work();
  }).catch((error) => ({ reason: messageOf(error) }));
}

async function pruneBranches(tasks: Task[], result: Output<'prune'>, context: Context): Promise<void> {
  const [env, all] = [inheritable(context.caller.env), context.engine.view.list('task')];
  const present = tasks.filter(({ git_dir }) => existsSync(git_dir));
  // All are judged before any goes, since one may be another's base.
  const found = await pLimit(CONCURRENCY).map(present, (task) =>
    spentBranchOf(task, env, all).catch((error) => void log(`could not judge the branch of ${task.id}`, error)),
  );
  for (const spent of found.flatMap((each) => each ?? [])) {
    const { id: task_id, title, worktree, branch } = spent.task;
    const failure =
      spent.obstacle || result.dry_run
        ? undefined
        : await whileFinished(context, task_id, () => deleteBranch(spent, env));
    const reason = spent.obstacle ?? failure?.reason;
    if (reason) result.kept.push({ task_id, title, worktree, branch, reason });
    else result.branches.push({ task_id, title, branch, why: spent.why });
  }
}

export async function pruneTasks(input: PruneInput, context: Context): Promise<Output<'prune'>> {
  const { ids, older_than, dry_run, merged } = input;
  const result: Output<'prune'> = { dry_run, removed: [], branches: [], kept: [], installs: 0, freed_bytes: 0 };
  const finished = selectTasks(input, context);
  if (!dry_run) await removePendingProjects();
  const tasks = [
    ...finished.filter(({ id, worktree }) => [worktree, taskFile(id, 'runs')].some(existsSync)),
    ...(ids.length > 0 ? [] : await expiredWorktrees(context, older_than)),
  ];
  const outcomes = await pLimit(CONCURRENCY).map(tasks, async (task) => ({
    task,
    outcome: await whileFinished(context, task.id, () => pruneFiles(task, inheritable(context.caller.env), dry_run)),
  }));
  for (const { task, outcome } of outcomes) {
    const { id: task_id, title, worktree, branch } = task;
    if ('reason' in outcome) result.kept.push({ task_id, title, worktree, ...outcome });
    else result.removed.push({ task_id, title, worktree, branch, ...outcome });
  }

  const isKept = ({ id }: Task): boolean => result.kept.some(({ task_id }) => task_id === id);
  if (merged)
    await pruneBranches(
      finished.filter((task) => !isKept(task)),
      result,
      context,
    );
  const installs = ids.length > 0 ? [] : await pruneInstalls(older_than ?? 0, dry_run);
  const freed_bytes = [...result.removed, ...installs].reduce((sum, { bytes }) => sum + bytes, 0);
  return { ...result, installs: installs.length, freed_bytes };
}
