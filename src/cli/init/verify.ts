// `init --verify`: does in a fresh worktree what a task would, without a daemon or an agent.
import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { explainRefusedWrite } from '../../adapters/confinement/refused-write';
import { inspectCheckout } from '../../adapters/git/checkout';
import { copyUntracked } from '../../adapters/git/copy';
import { addWorktree, removeCheckout } from '../../adapters/git/worktree';
import { lastValidConfig } from '../../config/home-config';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import type { Install } from '../../domain/task/install';
import type { RepoSettings } from '../../domain/task/state';
import { formatDuration } from '../../domain/time';
import { keyFiles } from '../../engine/tasks/install/key';
import { findInstalled } from '../../engine/tasks/install/paths';
import { placeSnapshot, takeSnapshot } from '../../engine/tasks/install/snapshot';
import { shellArgv } from '../../engine/tasks/runs/scripts';
import { gitFoldersOf } from '../../engine/tasks/workspace/base';
import { inheritable } from '../../home/environments';
import { makeDir, readTail } from '../../system/files';
import { removeFolder } from '../../system/folders';
import { launchDetached, stdoutOf, terminateDetached, watchDetached } from '../../system/processes/detached';
import { type Caller, trialLaunch } from './trial-launch';

const STEPS = ['install', 'setup', 'check'] as const;
type Step = (typeof STEPS)[number];

export interface PassedStep {
  step: Step;
  ms: number;
}

export type TrialSettings = RepoSettings & Pick<Caller, 'developer'>;

interface Trial extends Caller {
  head: string;
  settings: RepoSettings;
  /** Holds the worktrees and the logs. */
  folder: string;
  signal: AbortSignal;
  onStep(text: string): void;
}

const failed = (step: Step, message: string, output = ''): LaybyError =>
  new LaybyError('invalid', `${message}${output && ` The end of its output:\n\n${output}\n`}`, {
    code: 'VERIFY_FAILED',
    recovery: 'correct layby.yaml, or commit what it needs, and run "layby init --verify"',
    fields: { step },
  });

const logDir = ({ folder }: Trial, step: Step): string => join(folder, 'logs', step);
const worktreesOf = ({ folder }: Trial): [string, string] => [join(folder, 'first'), join(folder, 'second')];

async function checkOut({ root, gitDir, head, env, settings, folder }: Trial, path: string): Promise<void> {
  await addWorktree(gitDir, env, path, head, undefined, gitFoldersOf({ worktree: path, repo: root, git_dir: gitDir }));
  if (settings.copy.length > 0) await copyUntracked(root, env, settings.copy, path, join(folder, 'excludes'));
}

async function runStep(trial: Trial, step: Step, script: string, cwd: string): Promise<PassedStep> {
  const { signal } = trial;
  const [dir, began] = [makeDir(logDir(trial, step)), Date.now()];
  const limitMs = lastValidConfig().limits[step === 'check' ? 'check' : 'setup'];
  signal.throwIfAborted();
  trial.onStep(`Running ${step}: ${script}`);
  await launchDetached(dir, await trialLaunch(trial, { argv: shellArgv(script), cwd, dir }));
  const ending = await watchDetached(dir, { limitMs, signal });
  if (ending.ended === 'exited' && ending.code === 0) return { step, ms: Date.now() - began };
  const how = {
    exited: `exited with ${'code' in ending && ending.code}`,
    timed_out: `ran past its limit of ${formatDuration(limitMs)}`,
    lost: 'was killed',
  };
  explainRefusedWrite(dir);
  throw failed(step, `In a fresh worktree, \`${step}\` ${how[ending.ended]}.`, readTail(stdoutOf(dir)));
}

/** Installs in one worktree and copies the result to another, which is all that most tasks get. */
async function installAndMove(trial: Trial, install: Install): Promise<PassedStep> {
  const { env, folder, signal } = trial;
  const [first, second] = worktreesOf(trial);
  await checkOut(trial, first);
  if ((await keyFiles(first, env, install)).length === 0)
    throw failed('install', `In a fresh worktree, \`install.key\` matches no file: ${install.key.join(', ')}.`);
  const passed = await runStep(trial, 'install', install.run, first);
  await terminateDetached(logDir(trial, 'install'));
  const [paths, copy] = [await findInstalled(first, env, install.paths), join(folder, 'copy')];
  await placeSnapshot(await takeSnapshot(first, { paths, origin: first }, copy, signal), copy, second, second);
  await removeCheckout(trial.gitDir, env, first);
  return passed;
}

/** Runs the commands of `settings` on the checkout's last commit. Throws at the first that fails. */
export async function verify(
  root: string,
  callerEnv: Env,
  { developer, ...settings }: TrialSettings,
  watcher: Pick<Trial, 'signal' | 'onStep'>,
): Promise<PassedStep[]> {
  const env = inheritable(callerEnv);
  const { gitDir, head } = await inspectCheckout(root, env);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'layby-verify-')));
  const trial: Trial = { root, gitDir, head, env, developer, settings, folder, ...watcher };
  const [, worktree] = worktreesOf(trial);
  try {
    await checkOut(trial, worktree);
    const passed = settings.install ? [await installAndMove(trial, settings.install)] : [];
    if (settings.setup) passed.push(await runStep(trial, 'setup', settings.setup, worktree));
    // Only the daemon can bring up a stack.
    if (settings.check && !settings.stack) passed.push(await runStep(trial, 'check', settings.check, worktree));
    return passed;
  } finally {
    for (const step of STEPS) await terminateDetached(logDir(trial, step));
    for (const path of worktreesOf(trial)) await removeCheckout(gitDir, env, path);
    await removeFolder(folder);
  }
}
