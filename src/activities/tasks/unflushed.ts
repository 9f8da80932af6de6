// Whether a task's worktree may hold writes that are not on the disk. A note is opened before anything writes there,
// and closed once all is flushed. A daemon that finds it open, and did not see the writer alive, assumes a power cut.
import { statSync } from 'node:fs';
import { readJson, unlessDamaged, writeJson } from '../../home/files';
import { adminDirOf, hasWorktree } from '../git/worktree';
import { endingOf, runnerOf, wasLaunched } from '../process/detached';
import { exitStatusIn } from '../process/exit-status';
import { flushDisks } from '../process/flush';
import { runDir, taskFile, worktreePath } from './places';

export interface Writing {
  /** The commit that was checked out when it began. */
  head: string;
  /** Absent for layby's own merges. */
  run?: string;
}

export interface Note {
  writing?: Writing;
  /** When it was opened or closed, by the clock that dates files. */
  at: number;
}

const noteFile = (id: string): string => taskFile(id, 'unflushed.json');

/** The tasks whose worktrees can have seen no power cut since they were last whole: a cut ends the daemon too. */
export const vouchedFor: Set<string> = new Set();

export function readNote(id: string): Note | 'damaged' | undefined {
  const stats = statSync(noteFile(id), { throwIfNoEntry: false });
  if (!stats) return undefined;
  const note = unlessDamaged(() => readJson<{ writing?: Writing }>(noteFile(id)));
  return note ? { ...note, at: stats.ctimeMs } : 'damaged';
}

export const openNote = (id: string, writing: Writing): void => writeJson(noteFile(id), { writing });
export const closeNote = (id: string): void => writeJson(noteFile(id), {});

export function writingIn(id: string): Writing | undefined {
  const note = readNote(id);
  return note === 'damaged' ? undefined : note?.writing;
}

/** Vouches for the task if the run that its note names is alive, and says whether it is. */
export function seeWriter(id: string): boolean {
  const run = writingIn(id)?.run;
  const alive = run !== undefined && runnerOf(runDir(id, run)) !== undefined;
  if (alive) vouchedFor.add(id);
  return alive;
}

/** Flushes the worktree, its repository and the task's own files. */
export const flushWorktree = (id: string): Promise<void> =>
  flushDisks(taskFile(id), worktreePath(id), ...(hasWorktree(worktreePath(id)) ? [adminDirOf(worktreePath(id))] : []));

/** Closes the note of a run that this daemon saw end. Any other is left for `mendWorkspace`. */
export async function closeRun(id: string): Promise<void> {
  const run = writingIn(id)?.run;
  if (run === undefined || !vouchedFor.has(id) || !endingOf(runDir(id, run)) || !wasLaunched(runDir(id, run))) return;
  // One that has an exit status has flushed for itself.
  if (exitStatusIn(runDir(id, run)) === undefined) await flushWorktree(id);
  if (writingIn(id)?.run === run) closeNote(id);
}
