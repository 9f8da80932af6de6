// What `setup` or `check` changed in tracked files, such as a lock file. It stays in the worktree, and off the branch.

import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeChange } from '../../../adapters/git/changes';
import { listChanges, stageChanges } from '../../../adapters/git/changes';
import { git, inBatches, withScratchIndex } from '../../../adapters/git/git';
import { readStatus } from '../../../adapters/git/status';
import { submoduleFingerprint } from '../../../adapters/git/submodules';
import { adminDirOf } from '../../../adapters/git/worktree';
import type { Env } from '../../../domain/process';
import { clip } from '../../../domain/text';
import { runDir, taskFile, worktreePath } from '../../../home/task-files';
import { readOrDiscard, writeJson } from '../../../system/files';
import { stdoutOf } from '../../../system/processes/detached';
import { taskEnv } from '../environment';
import { flushWorktree } from './dirty-marker';
import { requireSetupAgain } from './workspace-file';

/** By path, a file's entry as it would be staged. A submodule's uncommitted files stand under its path with a slash. */
export type FileStates = Map<string, string>;

const changesFile = (id: string): string => taskFile(id, 'script-changes.json');
const beforeFile = (id: string, run: string): string => join(runDir(id, run), 'changed-before.json');

const knownBeforeFile = (id: string, run: string): string => join(runDir(id, run), 'left-before.json');

const readStates = (file: string): FileStates => new Map(readOrDiscard<[string, string][]>(file));

export const scriptChanges = (id: string): FileStates => readStates(changesFile(id));

export const forgetScriptChanges = (id: string): void => rmSync(changesFile(id), { recursive: true, force: true });

/** The tracked files that differ from HEAD. */
async function changedNow(worktree: string, env: Env): Promise<FileStates> {
  const { changed, unconverted, dirtySubmodules } = await readStatus(
    worktree,
    env,
    existsSync(join(worktree, '.gitmodules')) ? 'all' : 'no',
  );
  if (changed.length === 0) return new Map();
  const stage = async (scratch: Env): Promise<TreeChange[]> => {
    await stageChanges(worktree, scratch, '--update', unconverted);
    return listChanges(worktree, scratch, 'diff-index', '--cached', 'HEAD');
  };
  const changes = await withScratchIndex(env, stage, join(adminDirOf(worktree), 'index'));
  const states: FileStates = new Map(changes.map(({ path, after }) => [path, after]));
  for (const path of dirtySubmodules) states.set(`${path}/`, await submoduleFingerprint(join(worktree, path), env));
  return states;
}

/** Call before a script starts. What somebody else has changed by then stays theirs, whatever the script does to it. */
export async function recordChangesBefore(id: string, run: string): Promise<void> {
  const known = scriptChanges(id);
  const others = [...(await changedNow(worktreePath(id), taskEnv(id)))].filter(
    ([path, state]) => known.get(path) !== state,
  );
  if (others.length > 0) writeJson(beforeFile(id, run), others);
  if (known.size > 0) writeJson(knownBeforeFile(id, run), [...known]);
}

/** Call once it has ended. `isScripts` says whether a path's last change can have been the script's. */
export async function recordScriptChanges(
  id: string,
  run: string,
  isScripts: (path: string) => boolean,
): Promise<void> {
  const [known, others] = [scriptChanges(id), readStates(beforeFile(id, run))];
  const now = await changedNow(worktreePath(id), taskEnv(id));
  const made = [...now].filter(([path, state]) => known.get(path) === state || (!others.has(path) && isScripts(path)));
  if (made.length + known.size > 0) writeJson(changesFile(id), made);
}

/** The files that are still as a script left them. */
export async function untouchedScriptChanges(id: string, env: Env): Promise<string[]> {
  const known = scriptChanges(id);
  if (known.size === 0) return [];
  const untouched = [...(await changedNow(worktreePath(id), env))].filter(([path, state]) => known.get(path) === state);
  return untouched.map(([path]) => path).filter((path) => !path.endsWith('/'));
}

async function restore(id: string, paths: string[]): Promise<void> {
  const command = ['--literal-pathspecs', 'restore', '-q', '--source=HEAD', '--staged', '--worktree'];
  for (const some of inBatches(paths)) await git(worktreePath(id), taskEnv(id), ...command, '--', ...some);
}

/** Puts those files back, since a merge would stop at them. `setup` then has to run again. */
export async function undoScriptChanges(id: string): Promise<void> {
  const paths = await untouchedScriptChanges(id, taskEnv(id));
  if (paths.length === 0) return;
  requireSetupAgain(id);
  await restore(id, paths);
}

/**
 * Puts back the tracked files that a failed check changed. A check that formats or generates them would otherwise pass
 * its retry on files that are not on the branch, and the developer's own, equal change would be taken for the check's.
 */
export async function undoFailedCheck(id: string, run: string): Promise<void> {
  const [env, earlier] = [taskEnv(id), readStates(knownBeforeFile(id, run))];
  const paths = (await untouchedScriptChanges(id, env)).filter((path) => !earlier.has(path));
  if (paths.length > 0) {
    // A person may have edited one of them meanwhile.
    const patch = join(runDir(id, run), 'changes.patch');
    await git(worktreePath(id), env, 'diff-index', '--patch', '--binary', `--output=${patch}`, 'HEAD', '--');
    await restore(id, paths);
    await flushWorktree(id);
    const note = `layby: \`check\` changed ${clip(paths.join(', '), 500)}. That is undone, and kept in ${patch}`;
    appendFileSync(stdoutOf(runDir(id, run)), `\n${note}\n`);
  }
  const known = [...scriptChanges(id)];
  const remaining = known.filter(([path]) => earlier.has(path) || path.endsWith('/'));
  if (remaining.length < known.length) writeJson(changesFile(id), remaining);
}
