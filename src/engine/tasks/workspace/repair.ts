// Repairs a task's worktree before any step uses it.

import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attachHead, currentBranch } from '../../../adapters/git/branch';
import { resolveCommit } from '../../../adapters/git/checkout';
import { repairCopies } from '../../../adapters/git/copy';
import { dropDamagedObjects, hasDamagedRef, repairBranch, repairIndex } from '../../../adapters/git/repair-history';
import { repairCommonDirs, repairLinks, unregisterIfDamaged } from '../../../adapters/git/repair-links';
import { removeStaleLocks } from '../../../adapters/git/stale-locks';
import { hasWorktree } from '../../../adapters/git/worktree';
import type { Env } from '../../../domain/process';
import type { StepInput } from '../../../domain/task/activity-inputs';
import { requireEnv } from '../../../home/environments';
import { copiesFile, reviewPath, runDir, runsOf, taskEnvName } from '../../../home/task-files';
import { inTurn } from '../../../system/in-turn';
import { wasLaunched } from '../../../system/processes/detached';
import { exitFileOf, exitStatusIn } from '../../../system/processes/exit-status';
import { taskEnv } from '../environment';
import { recordLastRun } from './branch-checks';
import {
  currentWriter,
  flushWorktree,
  knownIntact,
  markDirty,
  markFlushed,
  markIntactIfWriterAlive,
  readDirtyMarker,
} from './dirty-marker';
import { repairLeftovers } from './leftovers';
import { type PossibleLoss, repairFiles } from './repair-files';
import { readWorkspaceFile, repairWorkspaceFile } from './workspace-file';

type TaskFacts = StepInput['task'];

/** Which writes to the worktree a power cut before this daemon's start may have lost. */
function possibleLossOf({ id, head, base_commit }: TaskFacts, workspaceFileWasLost: boolean): PossibleLoss | undefined {
  const marker = readDirtyMarker(id) ?? (workspaceFileWasLost ? 'damaged' : undefined);
  if (!marker) return undefined;
  if (marker !== 'damaged' && !marker.writing) return { since: marker.at + 1, writer: 'person' };
  const run = marker === 'damaged' ? runsOf(id).findLast((name) => !name.endsWith('reviewer')) : marker.writing?.run;
  if (marker !== 'damaged' && run && !wasLaunched(runDir(id, run))) return undefined;
  const isScript = /-(install|setup|check)$/.test(run ?? '');
  // A run is flushed before it has an exit status. Only what it left running can have written after that.
  if (run && exitStatusIn(runDir(id, run)) !== undefined)
    return { since: statSync(exitFileOf(runDir(id, run))).ctimeMs + 1, writer: isScript ? 'person' : 'agent' };
  if (marker === 'damaged') return { since: 0, writer: 'agent', head: head ?? base_commit };
  return { since: marker.at, writer: isScript ? 'script' : 'agent', head: marker.writing?.head, run };
}

/** The repositories that this daemon has checked. Damage from one task can fail the steps of another. */
const checkedRepos = new Set<string>();

async function repairGit(task: TaskFacts, env: Env, isFirstCheck: boolean, loss?: PossibleLoss): Promise<boolean> {
  const { id, git_dir, worktree, branch } = task;
  const damaged = repairLinks(git_dir, worktree, branch) || hasDamagedRef(task);
  if (!isFirstCheck && !damaged) return false;
  await inTurn(git_dir, async () => {
    repairCommonDirs(git_dir);
    unregisterIfDamaged(git_dir, reviewPath(id));
    if (loss?.head || !checkedRepos.has(git_dir))
      await dropDamagedObjects(git_dir, loss?.head ? loss.since : undefined);
    checkedRepos.add(git_dir);
  });
  const ready = isWorktreeReady(task);
  if (ready) removeStaleLocks(worktree, branch);
  await repairBranch(task, env);
  if (ready) await repairIndex(task, env);
  // A power cut can leave the reflog apart from the branch, which would look like a move from outside.
  if (ready && (damaged || loss?.head) && (await currentBranch(worktree, env)) === branch)
    await attachHead(worktree, env, branch);
  return true;
}

const isWorktreeReady = ({ id, worktree }: TaskFacts): boolean =>
  Boolean(readWorkspaceFile(id)?.complete) && hasWorktree(worktree);

/** Call inside `inTurn(worktree)`. After the first call for a task, it only reads a few small files. */
export async function repairWorkspace(task: TaskFacts, copy: string[] = []): Promise<void> {
  const { id, repo, git_dir, worktree } = task;
  const env = requireEnv(taskEnvName(id));
  const workspaceFileWasLost = repairWorkspaceFile(task);
  // A missing repository may be on a disk that is only unmounted.
  if (markIntactIfWriterAlive(id) || !existsSync(join(git_dir, 'objects'))) return;
  const isFirstCheck = !knownIntact.has(id);
  const loss = isFirstCheck ? possibleLossOf(task, workspaceFileWasLost) : undefined;
  if (copy.length > 0 && readWorkspaceFile(id)?.complete)
    await repairCopies(repo, env, copy, worktree, copiesFile(id), isFirstCheck);
  const gitChecked = await repairGit(task, taskEnv(id), isFirstCheck, loss);
  if (isWorktreeReady(task)) {
    await repairLeftovers(id);
    if (loss) await repairFiles(task, loss);
    if (gitChecked || currentWriter(id)) await finishWriting(id);
  }
  knownIntact.add(id);
}

/** Call inside `inTurn(worktree)`, after `repairWorkspace` and before anything writes to the worktree. */
export async function beginWriting(
  { id, git_dir, worktree, branch, base_commit }: TaskFacts,
  run?: string,
): Promise<void> {
  if (run) recordLastRun(worktree, run);
  markDirty(id, { head: (await resolveCommit(git_dir, taskEnv(id), `refs/heads/${branch}`)) ?? base_commit, run });
}

export async function finishWriting(id: string): Promise<void> {
  await flushWorktree(id);
  markFlushed(id);
}

/** Runs layby's own `change` to the worktree's files. Call inside `inTurn(worktree)`. */
export async function changeWorktree<T>(task: TaskFacts, change: () => Promise<T>): Promise<T> {
  await repairWorkspace(task);
  await beginWriting(task);
  return change().finally(() => finishWriting(task.id));
}
