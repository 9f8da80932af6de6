// Gives a task's worktree, or another checkout in the home, the paths of `install`.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gitSucceeds } from '../../../adapters/git/git';
import { hasWorktree } from '../../../adapters/git/worktree';
import { LaybyError } from '../../../domain/errors';
import type { StepInput } from '../../../domain/task/activity-inputs';
import type { Install, InstallPlan } from '../../../domain/task/install';
import { WORKTREE_GONE } from '../../../domain/task/state';
import { runDir, runsOf } from '../../../home/task-files';
import { removeFolder } from '../../../system/folders';
import { inTurn } from '../../../system/in-turn';
import { log } from '../../../system/log';
import { stdoutOf } from '../../../system/processes/detached';
import type { Engine } from '../../engine';
import { taskEnv } from '../environment';
import { isMadeBy } from '../workspace/leftovers';
import { changeWorktree } from '../workspace/repair';
import { prepareSpare, readCached, restoreInstall, storeInstall } from './cache';
import { claim, dropClaim } from './claims';
import { tidyInstalls } from './evict';
import { ignoreInstallPaths } from './ignore';
import { installKey, keyFilesDiffer } from './key';
import { findInstalled, untrackedPaths } from './paths';

type TaskFacts = StepInput['task'];

const CLAIM_POLL_MS = 200;

function requireWorktree({ worktree }: TaskFacts): void {
  if (!hasWorktree(worktree)) throw LaybyError.from(WORKTREE_GONE);
}

/** The key of the task's worktree as it is now. */
export async function worktreeInstallKey({ task }: StepInput, install: Install): Promise<string> {
  requireWorktree(task);
  await ignoreInstallPaths(task, install);
  return installKey(task, task.worktree, taskEnv(task.id), install);
}

/** Whether the worktree is still its base, and no agent has been in it. Only then do others get what `run` makes. */
const isUntouched = async ({ id, worktree, base_commit }: TaskFacts): Promise<boolean> =>
  runsOf(id).every((run) => /-(install|setup)$/.test(run)) &&
  gitSucceeds(worktree, taskEnv(id), 'diff', '--quiet', base_commit, '--');

/** Waits while another task installs for `key`. Returns whether this task is to do it. */
async function waitOrClaim(engine: Engine, key: string, task: string, signal: AbortSignal): Promise<boolean> {
  while (!readCached(key) && !(await claim(engine, key, task))) await sleep(CLAIM_POLL_MS, undefined, { signal });
  return !readCached(key);
}

async function removeAll(checkout: string, paths: string[]): Promise<void> {
  for (const path of paths) await removeFolder(join(checkout, path));
}

/** Replaces the worktree's `paths` with a copy from the cache. If there is none, it leaves them absent, for `run`. */
export async function provideInstall(
  engine: Engine,
  input: StepInput,
  install: Install,
  signal: AbortSignal,
): Promise<InstallPlan> {
  const { task } = input;
  const { id, worktree } = task;
  const key = await worktreeInstallKey(input, install);
  const shares = !readCached(key) && (await isUntouched(task)) && (await waitOrClaim(engine, key, id, signal));
  requireWorktree(task);
  const copied = await inTurn(worktree, () =>
    changeWorktree(task, async () => {
      await removeAll(worktree, await findInstalled(worktree, taskEnv(id), install.paths));
      return !shares && restoreInstall(key, worktree, signal);
    }),
  );
  if (copied) void prepareSpare(key, engine.stopping);
  const changedByTask = !copied && (await keyFilesDiffer(worktree, taskEnv(id), install, task.base_commit));
  return { key, copied, shares, changedByTask };
}

/** Other tasks get only `paths`. So must this one, or a project that needs more would work once and then fail. */
async function removeSideEffects({ id, worktree }: TaskFacts, run: string, kept: string[]): Promise<void> {
  const made = (await untrackedPaths(worktree, taskEnv(id), kept)).filter((path) => isMadeBy(id, run, path));
  if (made.length === 0) return;
  await removeAll(worktree, made);
  const note = `layby: removed ${made.join(', ')}, outside \`install.paths\`. Add them there, or make them in \`setup\`.`;
  appendFileSync(stdoutOf(runDir(id, run)), `\n${note}\n`);
}

/** Keeps what the task's last run installed, for the other tasks with this key. */
export async function shareInstall(
  engine: Engine,
  { task }: StepInput,
  install: Install,
  key: string,
  signal: AbortSignal,
): Promise<void> {
  const { id, worktree, git_dir: gitDir } = task;
  requireWorktree(task);
  const paths = await findInstalled(worktree, taskEnv(id), install.paths);
  try {
    await storeInstall({ key, gitDir, paths }, worktree, signal);
  } catch (error) {
    // As on a full disk. This task has what it needs, and the next one runs `run` itself.
    log(`could not keep what ${id} installed`, error);
  }
  await dropClaim(engine, key, id);
  signal.throwIfAborted();
  await inTurn(worktree, () => changeWorktree(task, () => removeSideEffects(task, runsOf(id).at(-1) ?? '', paths)));
  void tidyInstalls(engine)
    .catch((error) => log('could not tidy the installs', error))
    .then(() => prepareSpare(key, engine.stopping));
}

/**
 * Gives another fresh checkout in the home its `install` paths from the cache. If they are not there, it returns the
 * command that the caller must run in the checkout, before `setup`.
 */
export async function installInCheckout(
  { task, frozen: { install } }: StepInput,
  checkout: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!install) return undefined;
  const key = await installKey(task, checkout, taskEnv(task.id), install);
  if (!(await restoreInstall(key, checkout, signal))) return install.run;
  void prepareSpare(key, signal);
  return undefined;
}
