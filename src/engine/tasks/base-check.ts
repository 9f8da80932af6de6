// Whether `check` fails on the base too. It is found out once for each commit and command, for all tasks.

import { join } from 'node:path';
import { addWorktree, removeCheckout } from '../../adapters/git/worktree';
import type { BaseCheck, StepInput } from '../../domain/task/activity-inputs';
import type { RunningStep } from '../../domain/task/task';
import { loadEnv } from '../../home/environments';
import { baseCheckPath, runDir, runsOf, taskEnvName } from '../../home/task-files';
import { makeDir, writeJson } from '../../system/files';
import { inTurn } from '../../system/in-turn';
import { log } from '../../system/log';
import {
  launchDetached,
  stdoutOf,
  terminateDetached,
  wasLaunched,
  watchDetached,
} from '../../system/processes/detached';
import type { Engine } from '../engine';
import { stopScriptIfPaused, wasStoppedByPause } from '../quota/pause';
import { isPausedBefore } from '../quota/start-on-terms';
import { baseResultFile, keepBaseResult, knownBaseResult } from './base-results';
import { installInCheckout } from './install/install';
import type { RunFacts } from './runs/runs';
import { scriptLaunch, shellArgv } from './runs/scripts';
import { isLeaseActive } from './stacks';
import { gitFoldersOf } from './workspace/base';
import { copyIntoWorktree } from './workspace/workspace';

const SETUP_FAILED = 125;
const HELD: BaseCheck = { result: 'unknown', held: true };

// $1 is `install`, $2 is `setup`, $3 is `check`, and $4 how often a failed check runs again.
const SETUP_AND_CHECK = `/bin/sh -c "$1" && /bin/sh -c "$2" || exit ${SETUP_FAILED}
left=$4; until /bin/sh -c "$3"; do [ $((left -= 1)) -ge 0 ] || exit 1; done`;

export interface BaseCheckRequest {
  step: RunningStep;
  limitMs: number;
  retries: number;
}

interface Scripts {
  /** Makes the checkout anew, and runs `install` and `setup` there. */
  prepares: boolean;
  checks: boolean;
}

async function runOnBase(
  input: StepInput,
  { step, limitMs, retries }: BaseCheckRequest,
  { prepares, checks }: Scripts,
  signal: AbortSignal,
): Promise<BaseCheck> {
  const { task, frozen } = input;
  const [dir, checkout, env] = [runDir(task.id, step.run), baseCheckPath(task.id), loadEnv(taskEnvName(task.id))];
  if (!wasLaunched(dir)) {
    if (prepares) {
      await addWorktree(task.git_dir, env, checkout, task.base_commit, undefined, gitFoldersOf(task));
      await copyIntoWorktree(input, checkout, env);
    }
    const scripts = [
      prepares && (await installInCheckout(input, checkout, signal)),
      prepares && frozen.setup,
      checks && frozen.check,
    ];
    const argv = [...shellArgv(SETUP_AND_CHECK), 'sh', ...scripts.map((script) => script || ''), String(retries)];
    const launch = await scriptLaunch(input, { argv, cwd: checkout, dir: makeDir(dir) });
    signal.throwIfAborted();
    writeJson(join(dir, 'run.json'), { ...step, round: task.round, cwd: checkout } satisfies RunFacts);
    await launchDetached(dir, launch);
  }
  const ending = await watchDetached(dir, { limitMs, signal, onTick: () => stopScriptIfPaused(dir) });
  if (wasStoppedByPause(dir)) return HELD;
  if (ending.ended === 'timed_out') return { result: 'failed', log: stdoutOf(dir) };
  const code = ending.ended === 'exited' ? ending.code : undefined;
  return { result: code === 0 ? 'passed' : code === 1 ? 'failed' : 'unknown', log: stdoutOf(dir) };
}

const orUnknown = ({ task }: StepInput, signal: AbortSignal, outcome: Promise<BaseCheck>): Promise<BaseCheck> =>
  outcome.catch((error) => {
    signal.throwIfAborted();
    log(`could not check the base of ${task.id}`, error);
    return { result: 'unknown' };
  });

/** Ends what the base's scripts left running, and removes its checkout. */
export async function clearBase({ task: { id, git_dir } }: StepInput): Promise<void> {
  const runs = runsOf(id).filter((run) => run.endsWith('-baseline'));
  for (const run of runs.slice(-2)) await terminateDetached(runDir(id, run));
  await removeCheckout(git_dir, loadEnv(taskEnvName(id)), baseCheckPath(id));
}

/** For a task with a stack, which comes up between `setup` and `check`. Gives the result if there is no more to do. */
export async function prepareBase(
  input: StepInput,
  request: BaseCheckRequest,
  signal: AbortSignal,
): Promise<BaseCheck | { checkout: string }> {
  const known = knownBaseResult(input);
  if (known) return known;
  if (isPausedBefore(input.task.id, request.step.run)) return HELD;
  const { result, held } = await orUnknown(
    input,
    signal,
    runOnBase(input, request, { prepares: true, checks: false }, signal),
  );
  if (result === 'passed') return { checkout: baseCheckPath(input.task.id) };
  await clearBase(input);
  return { result: 'unknown', held };
}

/** With `input.lease`, that is the base's own stack, and the caller has called `prepareBase` and will clear it. */
export function checkBase(
  engine: Engine,
  input: StepInput,
  request: BaseCheckRequest,
  signal: AbortSignal,
): Promise<BaseCheck> {
  const { lease } = input;
  async function run(): Promise<BaseCheck> {
    const outcome = await runOnBase(input, request, { prepares: !lease, checks: true }, signal);
    if (!lease) await clearBase(input);
    const lostStack = lease && outcome.result === 'failed' && !(await isLeaseActive(engine, lease.id, true));
    return lostStack ? { result: 'unknown' } : outcome;
  }
  return inTurn(baseResultFile(input), async () => {
    signal.throwIfAborted();
    const known = knownBaseResult(input);
    if (known) return known;
    if (isPausedBefore(input.task.id, request.step.run)) return HELD;
    const outcome = await orUnknown(input, signal, run());
    if (outcome.result !== 'unknown') keepBaseResult(input, outcome);
    return outcome;
  });
}
