// Whether `check` fails on the base too. It is found out once for each commit and command, for all tasks.

import { join } from 'node:path';
import { addWorktree, removeCheckout } from '../../adapters/git/worktree';
import type { BaseCheck, StepInput } from '../../domain/task/activity-inputs';
import type { RunningStep } from '../../domain/task/task';
import { loadEnv } from '../../home/environments';
import { baseCheckPath, baseResultFile, runDir, taskEnvName } from '../../home/task-files';
import { makeDir, readOrDiscard, writeJson } from '../../system/files';
import { shortHash } from '../../system/hash';
import { inTurn } from '../../system/in-turn';
import { log } from '../../system/log';
import {
  launchDetached,
  stdoutOf,
  terminateDetached,
  wasLaunched,
  watchDetached,
} from '../../system/processes/detached';
import { installInCheckout } from './install/install';
import type { RunFacts } from './runs/runs';
import { scriptLaunch, shellArgv } from './runs/scripts';
import { gitFoldersOf } from './workspace/base';
import { copyIntoWorktree } from './workspace/workspace';

const SETUP_FAILED = 125;

// $1 is `install`, $2 is `setup`, $3 is `check`, and $4 how often a failed check runs again.
const SETUP_AND_CHECK = `/bin/sh -c "$1" && /bin/sh -c "$2" || exit ${SETUP_FAILED}
left=$4; until /bin/sh -c "$3"; do [ $((left -= 1)) -ge 0 ] || exit 1; done`;

export interface BaseCheckRequest {
  step: RunningStep;
  limitMs: number;
  retries: number;
}

async function runOnBase(
  input: StepInput,
  { step, limitMs, retries }: BaseCheckRequest,
  signal: AbortSignal,
): Promise<BaseCheck> {
  const { task, frozen } = input;
  const [dir, checkout, env] = [runDir(task.id, step.run), baseCheckPath(task.id), loadEnv(taskEnvName(task.id))];
  if (!wasLaunched(dir)) {
    await addWorktree(task.git_dir, env, checkout, task.base_commit, undefined, gitFoldersOf(task));
    await copyIntoWorktree(input, checkout, env);
    const scripts = [await installInCheckout(input, checkout, signal), frozen.setup, frozen.check];
    const argv = [...shellArgv(SETUP_AND_CHECK), 'sh', ...scripts.map((script) => script ?? ''), String(retries)];
    const launch = await scriptLaunch(input, { argv, cwd: checkout, dir: makeDir(dir) });
    signal.throwIfAborted();
    writeJson(join(dir, 'run.json'), { ...step, round: task.round, cwd: checkout } satisfies RunFacts);
    await launchDetached(dir, launch);
  }
  const ending = await watchDetached(dir, { limitMs, signal });
  await terminateDetached(dir);
  await removeCheckout(task.git_dir, env, checkout);
  if (ending.ended === 'timed_out') return { result: 'failed', log: stdoutOf(dir) };
  const code = ending.ended === 'exited' ? ending.code : undefined;
  return { result: code === 0 ? 'passed' : code === 1 ? 'failed' : 'unknown', log: stdoutOf(dir) };
}

export function checkBase(input: StepInput, request: BaseCheckRequest, signal: AbortSignal): Promise<BaseCheck> {
  const { task, frozen } = input;
  const file = baseResultFile(
    shortHash(JSON.stringify([task.git_dir, task.base_commit, frozen.install, frozen.setup, frozen.check]), 32),
  );
  return inTurn(file, async () => {
    signal.throwIfAborted();
    const known = readOrDiscard<BaseCheck>(file);
    if (known) return known;
    const outcome = await runOnBase(input, request, signal).catch((error): BaseCheck => {
      signal.throwIfAborted();
      log(`could not check the base of ${task.id}`, error);
      return { result: 'unknown' };
    });
    if (outcome.result !== 'unknown') writeJson(file, outcome);
    return outcome;
  });
}
