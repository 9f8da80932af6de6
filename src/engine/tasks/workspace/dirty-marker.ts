// Tracks whether a task's worktree may have unflushed writes. The marker is set dirty before any write, and clean
// after a flush. A daemon that finds it dirty, and did not see the writer alive, assumes a power cut.
import { statSync } from 'node:fs';
import { adminDirOf, hasWorktree } from '../../../adapters/git/worktree';
import { runDir, taskFile, worktreePath } from '../../../home/task-files';
import { readJson, unlessDamaged, writeJson } from '../../../system/files';
import { flushDisks } from '../../../system/flush';
import { endingOf, liveWrapperOf, wasLaunched } from '../../../system/processes/detached';
import { exitStatusIn } from '../../../system/processes/exit-status';

export interface Writer {
  /** The commit that was checked out when writing began. */
  head: string;
  /** Absent for layby's own merges. */
  run?: string;
}

export interface DirtyMarker {
  writing?: Writer;
  /** When the marker was last written, by the file system's clock. */
  at: number;
}

const markerFile = (id: string): string => taskFile(id, 'unflushed.json');

/** The tasks whose worktrees this daemon knows to be intact. That stays true, since a power cut ends the daemon too. */
export const knownIntact: Set<string> = new Set();

export function readDirtyMarker(id: string): DirtyMarker | 'damaged' | undefined {
  const stats = statSync(markerFile(id), { throwIfNoEntry: false });
  if (!stats) return undefined;
  const marker = unlessDamaged(() => readJson<{ writing?: Writer }>(markerFile(id)));
  return marker ? { ...marker, at: stats.ctimeMs } : 'damaged';
}

export const markDirty = (id: string, writing: Writer): void => writeJson(markerFile(id), { writing });
export const markFlushed = (id: string): void => writeJson(markerFile(id), {});

export function currentWriter(id: string): Writer | undefined {
  const marker = readDirtyMarker(id);
  return marker === 'damaged' ? undefined : marker?.writing;
}

/** Returns whether the run in the task's marker is alive, and if so adds the task to `knownIntact`. */
export function markIntactIfWriterAlive(id: string): boolean {
  const run = currentWriter(id)?.run;
  const alive = run !== undefined && liveWrapperOf(runDir(id, run)) !== undefined;
  if (alive) knownIntact.add(id);
  return alive;
}

/** Flushes the worktree, its repository and the task's own files. */
export const flushWorktree = (id: string): Promise<void> =>
  flushDisks(taskFile(id), worktreePath(id), ...(hasWorktree(worktreePath(id)) ? [adminDirOf(worktreePath(id))] : []));

/** Marks the worktree flushed if this daemon saw its run end. Any other case is left for `repairWorkspace`. */
export async function markRunFlushed(id: string): Promise<void> {
  const run = currentWriter(id)?.run;
  if (run === undefined || !knownIntact.has(id) || !endingOf(runDir(id, run)) || !wasLaunched(runDir(id, run))) return;
  // A run with an exit status has already flushed.
  if (exitStatusIn(runDir(id, run)) === undefined) await flushWorktree(id);
  if (currentWriter(id)?.run === run) markFlushed(id);
}
