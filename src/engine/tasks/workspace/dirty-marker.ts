// Whether a task's worktree may hold writes that are not on the disk. A note is opened before anything writes there,
// and closed once all is flushed. A daemon that finds it open, and did not see the writer alive, assumes a power cut.
import { statSync } from 'node:fs';
import { adminDirOf, hasWorktree } from '../../../adapters/git/worktree';
import { runDir, taskFile, worktreePath } from '../../../home/task-files';
import { readJson, unlessDamaged, writeJson } from '../../../system/files';
import { flushDisks } from '../../../system/flush';
import { endingOf, liveWrapperOf, wasLaunched } from '../../../system/processes/detached';
import { exitStatusIn } from '../../../system/processes/exit-status';

export interface Writer {
  /** The commit that was checked out when it began. */
  head: string;
  /** Absent for layby's own merges. */
  run?: string;
}

export interface DirtyMarker {
  writing?: Writer;
  /** When it was opened or closed, by the clock that dates files. */
  at: number;
}

const noteFile = (id: string): string => taskFile(id, 'unflushed.json');

/** The tasks whose worktrees can have seen no power cut since they were last whole: a cut ends the daemon too. */
export const knownIntact: Set<string> = new Set();

export function readDirtyMarker(id: string): DirtyMarker | 'damaged' | undefined {
  const stats = statSync(noteFile(id), { throwIfNoEntry: false });
  if (!stats) return undefined;
  const note = unlessDamaged(() => readJson<{ writing?: Writer }>(noteFile(id)));
  return note ? { ...note, at: stats.ctimeMs } : 'damaged';
}

export const markDirty = (id: string, writing: Writer): void => writeJson(noteFile(id), { writing });
export const markFlushed = (id: string): void => writeJson(noteFile(id), {});

export function currentWriter(id: string): Writer | undefined {
  const note = readDirtyMarker(id);
  return note === 'damaged' ? undefined : note?.writing;
}

/** Vouches for the task if the run that its note names is alive, and says whether it is. */
export function noteLiveWriter(id: string): boolean {
  const run = currentWriter(id)?.run;
  const alive = run !== undefined && liveWrapperOf(runDir(id, run)) !== undefined;
  if (alive) knownIntact.add(id);
  return alive;
}

/** Flushes the worktree, its repository and the task's own files. */
export const flushWorktree = (id: string): Promise<void> =>
  flushDisks(taskFile(id), worktreePath(id), ...(hasWorktree(worktreePath(id)) ? [adminDirOf(worktreePath(id))] : []));

/** Closes the note of a run that this daemon saw end. Any other is left for `mendWorkspace`. */
export async function markRunFlushed(id: string): Promise<void> {
  const run = currentWriter(id)?.run;
  if (run === undefined || !knownIntact.has(id) || !endingOf(runDir(id, run)) || !wasLaunched(runDir(id, run))) return;
  // One that has an exit status has flushed for itself.
  if (exitStatusIn(runDir(id, run)) === undefined) await flushWorktree(id);
  if (currentWriter(id)?.run === run) markFlushed(id);
}
