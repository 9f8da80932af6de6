// Runs the base's scripts on a commit, in the line's own checkout.

import { explainRefusedWrite } from '../../adapters/confinement/refused-write';
import { strictestOf } from '../../adapters/confinement/strictest';
import { showChangedPaths } from '../../adapters/git/sparse';
import { ensureCleanCheckout, removeCheckout } from '../../adapters/git/worktree';
import type { LinePlace, Trial, TrialScript } from '../../domain/landing/line';
import type { ProcessEnding } from '../../domain/process';
import { workflowIdOf } from '../../domain/records';
import { type StepInput, stepInput } from '../../domain/task/activity-inputs';
import type { TaskState } from '../../domain/task/state';
import { STATE_QUERY } from '../../domain/task/state';
import { envToCleanUp, loadEnv } from '../../home/environments';
import { landingCheckout, trialsFolder } from '../../home/landing-files';
import { currentPause } from '../../home/pause';
import { taskEnvName } from '../../home/task-files';
import { makeDir } from '../../system/files';
import { inTurn } from '../../system/in-turn';
import {
  launchDetached,
  stdoutOf,
  terminateDetached,
  wasLaunched,
  watchDetached,
} from '../../system/processes/detached';
import type { Engine } from '../engine';
import { stopScriptIfPaused, wasStoppedByPause } from '../quota/pause';
import { frozenProfile } from '../tasks/frozen-profiles';
import { installInCheckout } from '../tasks/install/install';
import { scriptLaunch, shellArgv } from '../tasks/runs/scripts';
import { gitFoldersOf } from '../tasks/workspace/base';
import { copyIntoWorktree } from '../tasks/workspace/workspace';
import { takeBaseSettings } from './base-settings';

const KINDS = ['install', 'setup', 'check'] as const;

export interface PreparedTrial {
  /** The borrowed task, as if the line's checkout were its worktree and the base's settings its own. */
  input: StepInput;
  /** No `install` if the cache had its files, and nothing at all if there is no `check`. */
  scripts: TrialScript[];
}

export type TrialEnding = (ProcessEnding & { log: string; refusedWrite?: string }) | 'paused';

const folderOf = ({ id, task }: Trial, kind: string): string => trialsFolder(task, `${id}-${kind}`);

export async function prepareTrial(
  engine: Engine,
  line: LinePlace,
  trial: Trial,
  signal: AbortSignal,
): Promise<PreparedTrial> {
  const state = await engine.workflows.query<TaskState>(workflowIdOf('task', trial.task), STATE_QUERY);
  const [own, { limits }] = [stepInput(state), state];
  const [env, checkout] = [loadEnv(taskEnvName(trial.task)), landingCheckout(line.id)];
  const frozen = { ...own.frozen, ...(await takeBaseSettings(own.task, env, trial.tip)) };
  const input: StepInput = { ...own, task: { ...own.task, worktree: checkout }, frozen };
  if (frozen.check === undefined) return { input, scripts: [] };
  return inTurn(`prepare ${checkout}`, async () => {
    await ensureCleanCheckout(line.git_dir, env, checkout, trial.commit, gitFoldersOf(own.task));
    await showChangedPaths(checkout, env, trial.tip);
    await copyIntoWorktree(input, checkout, env);
    const install = await installInCheckout(input, checkout, signal);
    const texts = { install, setup: frozen.setup, check: frozen.check };
    const scripts = KINDS.flatMap((kind) =>
      texts[kind] === undefined
        ? []
        : { kind, script: texts[kind], limitMs: limits[kind === 'check' ? kind : 'setup'] },
    );
    return { input, scripts };
  });
}

/** What a script leaves running stays until `stopTrial`. */
export async function runTrialScript(
  { view }: Engine,
  trial: Trial,
  input: StepInput,
  { kind, script, limitMs }: TrialScript,
  signal: AbortSignal,
): Promise<TrialEnding> {
  const dir = folderOf(trial, kind);
  if (currentPause() && !wasLaunched(dir)) return 'paused';
  await inTurn(dir, async () => {
    if (wasLaunched(dir)) return;
    const developers = trial.tasks
      .map((id) => view.find('task', id).value)
      .map((task) => frozenProfile(task, task.developer));
    const profile = strictestOf(developers, loadEnv(taskEnvName(trial.task)));
    const launch = await scriptLaunch(input, {
      argv: shellArgv(script),
      cwd: input.task.worktree,
      dir: makeDir(dir),
      profile,
    });
    signal.throwIfAborted();
    await launchDetached(dir, launch);
  });
  const ending = await watchDetached(dir, { limitMs, signal, onTick: () => stopScriptIfPaused(dir) });
  if (wasStoppedByPause(dir)) return 'paused';
  const refusedWrite = ending.ended === 'exited' && ending.code !== 0 ? explainRefusedWrite(dir) : undefined;
  return { ...ending, refusedWrite, log: stdoutOf(dir) };
}

export async function stopTrial(trial: Trial): Promise<void> {
  for (const dir of KINDS.map((kind) => folderOf(trial, kind)))
    await inTurn(dir, async () => wasLaunched(dir) && terminateDetached(dir));
}

/** The line has no environment of its own, and needs none for this. */
export function removeLineCheckout({ id, git_dir }: LinePlace): Promise<void> {
  const checkout = landingCheckout(id);
  return inTurn(`prepare ${checkout}`, () => removeCheckout(git_dir, envToCleanUp(`landing-${id}`), checkout));
}
