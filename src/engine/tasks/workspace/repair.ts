// Makes a task's worktree whole again, before any step uses it.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { commitOf } from '../../../adapters/git/checkout';
import { removeStaleLocks } from '../../../adapters/git/commit-worktree';
import { repairCopies } from '../../../adapters/git/copy';
import { dropDamagedObjects, hasDamagedRef, repairBranch, repairIndex } from '../../../adapters/git/repair-history';
import { repairCommonDirs, repairLinks, unregisterIfDamaged } from '../../../adapters/git/repair-links';
import { hasWorktree } from '../../../adapters/git/worktree';
import type { Env } from '../../../domain/process';
import type { StepInput } from '../../../domain/task/activity-inputs';
import { requireEnv } from '../../../home/environments';
import { copiesFile, reviewPath, runDir, runsOf, taskEnvName } from '../../../home/task-files';
import { inTurn } from '../../../system/in-turn';
import { wasLaunched } from '../../../system/processes/detached';
import { exitFileOf, exitStatusIn } from '../../../system/processes/exit-status';
import { taskEnv } from '../environment';
import {
  currentWriter,
  flushWorktree,
  knownIntact,
  markDirty,
  markFlushed,
  noteLiveWriter,
  readDirtyMarker,
} from './dirty-marker';
import { repairLeftovers } from './leftovers';
import { type PossibleLoss, repairFiles } from './repair-files';
import { readWorkspaceFile, repairWorkspaceFile } from './workspace-file';

type TaskFacts = StepInput['task'];

/** What a power cut before this daemon's start can have taken from the worktree. */
function possibleLossOf({ id, head, base_commit }: TaskFacts, receiptWasLost: boolean): PossibleLoss | undefined {
  const note = readDirtyMarker(id) ?? (receiptWasLost ? 'damaged' : undefined);
  if (!note) return undefined;
  if (note !== 'damaged' && !note.writing) return { since: note.at + 1, writer: 'person' };
  const run = note === 'damaged' ? runsOf(id).findLast((name) => !name.endsWith('reviewer')) : note.writing?.run;
  if (note !== 'damaged' && run && !wasLaunched(runDir(id, run))) return undefined;
  const isScript = /-(setup|check)$/.test(run ?? '');
  // A run is flushed before it has an exit status. Only what it left running can have written after that.
  if (run && exitStatusIn(runDir(id, run)) !== undefined)
    return { since: statSync(exitFileOf(runDir(id, run))).ctimeMs + 1, writer: isScript ? 'person' : 'agent' };
  if (note === 'damaged') return { since: 0, writer: 'agent', head: head ?? base_commit };
  return { since: note.at, writer: isScript ? 'script' : 'agent', head: note.writing?.head, run };
}

/** The repositories that this daemon has looked over. One task's damage there can fail another's steps. */
const lookedOver = new Set<string>();

async function mendGit(task: TaskFacts, env: Env, first: boolean, loss?: PossibleLoss): Promise<boolean> {
  const { id, git_dir, worktree, branch } = task;
  const damaged = repairLinks(git_dir, worktree, branch) || hasDamagedRef(task);
  if (!first && !damaged) return false;
  await inTurn(git_dir, async () => {
    repairCommonDirs(git_dir);
    unregisterIfDamaged(git_dir, reviewPath(id));
    if (loss?.head || !lookedOver.has(git_dir)) await dropDamagedObjects(git_dir, loss?.head ? loss.since : undefined);
    lookedOver.add(git_dir);
  });
  const made = isMade(task);
  if (made) removeStaleLocks(worktree, branch);
  await repairBranch(task, env);
  if (made) await repairIndex(task, env);
  return true;
}

const isMade = ({ id, worktree }: TaskFacts): boolean =>
  Boolean(readWorkspaceFile(id)?.complete) && hasWorktree(worktree);

/** Call in the worktree's turn. After the first time for a task, it only reads a few small files. */
export async function repairWorkspace(task: TaskFacts, copy: string[] = []): Promise<void> {
  const { id, repo, git_dir, worktree } = task;
  const env = requireEnv(taskEnvName(id));
  const receiptWasLost = repairWorkspaceFile(task);
  // A repository that is missing may be on a disk that comes back.
  if (noteLiveWriter(id) || !existsSync(join(git_dir, 'objects'))) return;
  const first = !knownIntact.has(id);
  const loss = first ? possibleLossOf(task, receiptWasLost) : undefined;
  if (copy.length > 0 && readWorkspaceFile(id)?.complete)
    await repairCopies(repo, env, copy, worktree, copiesFile(id), first);
  const looked = await mendGit(task, taskEnv(id), first, loss);
  if (isMade(task)) {
    await repairLeftovers(id);
    if (loss) await repairFiles(task, loss);
    if (looked || currentWriter(id)) await finishWriting(id);
  }
  knownIntact.add(id);
}

/** Call in the worktree's turn, after `mendWorkspace`, before anything writes in the worktree. */
export async function beginWriting({ id, git_dir, branch, base_commit }: TaskFacts, run?: string): Promise<void> {
  markDirty(id, { head: (await commitOf(git_dir, taskEnv(id), `refs/heads/${branch}`)) ?? base_commit, run });
}

export async function finishWriting(id: string): Promise<void> {
  await flushWorktree(id);
  markFlushed(id);
}

/** Makes a change of layby's own to the worktree's files. Call in the worktree's turn. */
export async function changeWorktree<T>(task: TaskFacts, change: () => Promise<T>): Promise<T> {
  await repairWorkspace(task);
  await beginWriting(task);
  return change().finally(() => finishWriting(task.id));
}
