// Makes a task's worktree whole again, before any step uses it.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { StepInput } from '../../domain/task-inputs';
import { type Env, requireEnv } from '../../home/environments';
import { commitOf } from '../git/checkout';
import { mendCopies } from '../git/copy';
import { dropDamagedObjects, hasDamagedRef, mendBranch, mendIndex } from '../git/mend-history';
import { mendCommonDirs, mendLinks, strikeOffIfDamaged } from '../git/mend-links';
import { removeStaleLocks } from '../git/snapshot';
import { hasWorktree } from '../git/worktree';
import { inTurn } from '../in-turn';
import { wasLaunched } from '../process/detached';
import { exitFileOf, exitStatusIn } from '../process/exit-status';
import { mendLeftovers } from './leftovers';
import { type Doubt, mendFiles } from './mend-files';
import { copiesFile, envName, reviewPath, runDir, runsOf, taskEnv } from './places';
import { mendReceipt, readReceipt } from './receipt';
import { closeNote, flushWorktree, openNote, readNote, seeWriter, vouchedFor, writingIn } from './unflushed';

type Facts = StepInput['task'];

/** What a power cut before this daemon's start can have taken from the worktree. */
function doubtOf({ id, head, base_commit }: Facts, receiptWasLost: boolean): Doubt | undefined {
  const note = readNote(id) ?? (receiptWasLost ? 'damaged' : undefined);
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

async function mendGit(task: Facts, env: Env, first: boolean, doubt?: Doubt): Promise<boolean> {
  const { id, git_dir, worktree, branch } = task;
  const damaged = mendLinks(git_dir, worktree, branch) || hasDamagedRef(task);
  if (!first && !damaged) return false;
  await inTurn(git_dir, async () => {
    mendCommonDirs(git_dir);
    strikeOffIfDamaged(git_dir, reviewPath(id));
    if (doubt?.head || !lookedOver.has(git_dir))
      await dropDamagedObjects(git_dir, doubt?.head ? doubt.since : undefined);
    lookedOver.add(git_dir);
  });
  const made = isMade(task);
  if (made) removeStaleLocks(worktree, branch);
  await mendBranch(task, env);
  if (made) await mendIndex(task, env);
  return true;
}

const isMade = ({ id, worktree }: Facts): boolean => Boolean(readReceipt(id)?.complete) && hasWorktree(worktree);

/** Call in the worktree's turn. After the first time for a task, it only reads a few small files. */
export async function mendWorkspace(task: Facts, copy: string[] = []): Promise<void> {
  const { id, repo, git_dir, worktree } = task;
  const env = requireEnv(envName(id));
  const receiptWasLost = mendReceipt(task);
  // A repository that is missing may be on a disk that comes back.
  if (seeWriter(id) || !existsSync(join(git_dir, 'objects'))) return;
  const first = !vouchedFor.has(id);
  const doubt = first ? doubtOf(task, receiptWasLost) : undefined;
  if (copy.length > 0 && readReceipt(id)?.complete) await mendCopies(repo, env, copy, worktree, copiesFile(id), first);
  const looked = await mendGit(task, taskEnv(id), first, doubt);
  if (isMade(task)) {
    await mendLeftovers(id);
    if (doubt) await mendFiles(task, doubt);
    if (looked || writingIn(id)) await finishWriting(id);
  }
  vouchedFor.add(id);
}

/** Call in the worktree's turn, after `mendWorkspace`, before anything writes in the worktree. */
export async function beginWriting({ id, git_dir, branch, base_commit }: Facts, run?: string): Promise<void> {
  openNote(id, { head: (await commitOf(git_dir, taskEnv(id), `refs/heads/${branch}`)) ?? base_commit, run });
}

export async function finishWriting(id: string): Promise<void> {
  await flushWorktree(id);
  closeNote(id);
}

/** Makes a change of layby's own to the worktree's files. Call in the worktree's turn. */
export async function changeWorktree<T>(task: Facts, change: () => Promise<T>): Promise<T> {
  await mendWorkspace(task);
  await beginWriting(task);
  return change().finally(() => finishWriting(task.id));
}
