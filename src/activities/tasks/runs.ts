// Starting, watching and ending what runs in a task's worktree: agents, `setup` and `check`.
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { RuntimeName } from '../../config/profile';
import { requireBin, requireProfile } from '../../config/profiles';
import type { Role, RunReport } from '../../domain/agent';
import { LaybyError } from '../../domain/errors';
import type { RunningStep } from '../../domain/task';
import { type TaskState, WORKTREE_GONE } from '../../domain/task-state';
import { formatDuration, MINUTE } from '../../domain/time';
import { log } from '../../engine/log';
import type { Env } from '../../home/environments';
import { makeDir, readJson, readRange, writeJson } from '../../home/files';
import { CLI_PATH, inHome } from '../../home/paths';
import { withoutKeys } from '../agents/keys';
import { loginDirEnv, withheldHint } from '../agents/login';
import { runtimes } from '../agents/runtimes';
import { secretPaths } from '../agents/sandbox/secrets';
import { removeStaleLocks } from '../git/snapshot';
import { hasWorktree, useCheckout } from '../git/worktree';
import { heartbeating } from '../heartbeat';
import { inTurn } from '../in-turn';
import {
  type Ending,
  type Launch,
  launch,
  runnerOf,
  stderrOf,
  stdoutOf,
  terminate,
  wasLaunched,
  watch,
} from '../process/detached';
import { mark } from '../process/sweep';
import { userEnvOf } from '../stacks/places';
import { withCliOnPath } from './cli-on-path';
import { frozenProfiles } from './frozen-profiles';
import { expectWork } from './hand-off';
import { noteLeftovers, reviseLeftovers } from './leftovers';
import { envName, portsDir, reviewPath, runDir, runsOf, taskEnv } from './places';
import { type Continuity, writePrompt } from './prompt';
import { pinForReview } from './workspace';

/** `run.json`: what a run was started as, whatever the task has become since. */
export interface RunFacts extends RunningStep {
  round: number;
  runtime?: RuntimeName;
  cwd: string;
}

export const factsOfRun = (dir: string): RunFacts | undefined => readJson(join(dir, 'run.json'));

export function runEnv({ task, lease }: TaskState): Env {
  // With no stack of its own, an agent's `docker compose down` or `supabase stop` must still miss the user's.
  const project = `layby-${task.id}`;
  return {
    ...withCliOnPath(taskEnv(task.id)),
    ...mark(envName(task.id)),
    COMPOSE_PROJECT_NAME: project,
    SUPABASE_PROJECT_ID: project,
    ...(lease && userEnvOf(lease)),
    LAYBY_TASK: task.id,
    LAYBY_ROUND: String(task.round),
  };
}

/** Ends the task's runs from the `first` on that are still alive, with all that they started. */
export async function stopRuns(id: string, first = '', except?: string): Promise<void> {
  for (const run of runsOf(id).filter((name) => name >= first && name !== except)) {
    const dir = runDir(id, run);
    await inTurn(dir, async () => {
      if (runnerOf(dir) || run === runsOf(id).at(-1)) await terminate(dir);
      tidy(dir);
    });
  }
}

function tidy(dir: string): void {
  const facts = factsOfRun(dir);
  if (facts?.runtime) runtimes[facts.runtime].tidy?.(facts.cwd);
}

function readyWorktree({ worktree, branch }: TaskState['task']): void {
  // It may have been deleted during a long wait for the slot.
  if (!hasWorktree(worktree)) throw LaybyError.from(WORKTREE_GONE);
  removeStaleLocks(worktree, branch);
}

async function start(
  { task }: TaskState,
  step: RunningStep,
  prepare: (dir: string) => Promise<Launch & { runtime?: RuntimeName }>,
): Promise<void> {
  const dir = runDir(task.id, step.run);
  // A crash can leave a run whose start was never stored, and a worktree never has two.
  await stopRuns(task.id, step.run.slice(0, step.run.indexOf('-')), step.run);
  await inTurn(dir, async () => {
    if (wasLaunched(dir)) return;
    if (step.kind !== 'reviewer') await inTurn(task.worktree, async () => readyWorktree(task));
    const { runtime, ...how } = await prepare(makeDir(dir));
    writeJson(join(dir, 'run.json'), { ...step, round: task.round, runtime, cwd: how.cwd } satisfies RunFacts);
    await launch(dir, how);
  });
}

export const startScript = (state: TaskState, step: RunningStep, script: string): Promise<void> =>
  start(state, step, async () => {
    await reviseLeftovers(state.task.id);
    return { argv: ['/bin/sh', '-c', script], cwd: state.task.worktree, env: runEnv(state), mergeOutput: true };
  });

export interface AgentStep extends RunningStep {
  kind: Role;
  profile: string;
}

export function startAgent(state: TaskState, step: AgentStep, continuity: Continuity, resume?: string): Promise<void> {
  const { task } = state;
  const { kind: role, profile: name } = step;
  return start(state, step, async (dir) => {
    const profile = requireProfile(new Map(Object.entries(frozenProfiles(task.id))), name);
    const own = { LAYBY_HOME: inHome(), LAYBY_TASK: task.id, LAYBY_ROLE: role };
    const base = { ...runEnv(state), ...own, LAYBY_RESULT: join(dir, 'result.json') };
    const cwd = role === 'reviewer' ? reviewPath(task.id) : task.worktree;
    const request = {
      ...{ role, profile, cwd, dir, resume, env: base, gitDir: task.git_dir, secrets: secretPaths() },
      bin: requireBin(name, profile, base, task.repo),
      portsDir: portsDir(task.id),
      // Long enough for a call in line to yield, so that the agent is not first handed a handle.
      mcp: { command: process.execPath, args: [CLI_PATH, 'mcp', '--patience', '5m'], env: own, timeout: 6 * MINUTE },
    };
    if (role === 'reviewer') await pinForReview(task, task.head ?? task.base_commit).then(() => useCheckout(cwd));
    const [{ argv, env }, input] = await Promise.all([
      withoutKeys(request).then((kept) => runtimes[profile.runtime].command({ ...request, env: kept })),
      writePrompt(state, role, continuity),
    ]);
    if (role === 'developer') expectWork(state, step.run);
    return { argv, cwd, input, env: { ...env, ...profile.env }, runtime: profile.runtime };
  });
}

/** What a watcher needs. Unlike a start's, these arguments are stored in history, so they are few. */
export interface Watched {
  task: string;
  run: string;
  limitMs: number;
}

export const watchScript = (
  { task, run, limitMs }: Watched,
  keepChildren: boolean,
): Promise<Ending & { log: string }> =>
  heartbeating(async (signal) => {
    const dir = runDir(task, run);
    const ending = await watch(dir, { limitMs, signal });
    if (!keepChildren || ending.ended !== 'exited') await terminate(dir);
    // A worktree that has gone meanwhile is noticed by the next step.
    await noteLeftovers(task, run).catch((error) => log(`could not list what ${run} of ${task} left`, error));
    return { ...ending, log: stdoutOf(dir) };
  });

export interface AgentHooks {
  /** Called once, when the model is first seen to answer. */
  onReply?(): Promise<unknown>;
  /** Called as soon as the report is known; `cleared` settles once nothing of the run is left. */
  onEnd(report: RunReport, cleared: Promise<void>): Promise<void>;
}

const SCAN_BYTES = 2 ** 20;

export function watchAgent({ task, run, limitMs }: Watched, { onReply, onEnd }: AgentHooks): Promise<RunReport> {
  const dir = runDir(task, run);
  const facts = factsOfRun(dir);
  const runtime = runtimes[facts?.runtime ?? 'command'];
  let [scanned, replied] = [0, false];

  async function onTick(): Promise<void> {
    if (!onReply || replied) return;
    const { bytes } = readRange(stdoutOf(dir), scanned, SCAN_BYTES);
    scanned += bytes.lastIndexOf('\n') + 1 || (bytes.length === SCAN_BYTES ? SCAN_BYTES : 0);
    if (!bytes.toString().split('\n').some(runtime.showsReply)) return;
    await onReply();
    replied = true;
  }

  async function reportOn(ending: Ending): Promise<RunReport> {
    const [profile, saved] = [frozenProfiles(task)[facts?.profile ?? ''], taskEnv(task)];
    const env = { ...saved, ...loginDirEnv(saved, profile, runtime.login), ...profile?.env };
    const report = await runtime.report({
      stdout: stdoutOf(dir),
      stderr: stderrOf(dir),
      exitCode: ending.ended === 'exited' ? ending.code : null,
      now: Date.now(),
      zone: env.TZ,
      live: { role: (facts?.kind ?? 'developer') as Role, dir, env },
    });
    if (report.stop === 'auth') report.reason += withheldHint(env, profile, runtime.login);
    if (ending.ended !== 'timed_out') return report;
    const reason = `It ran past its limit of ${formatDuration(limitMs)}.`;
    return { ...report, stop: 'failed', review: undefined, reason };
  }

  async function clear(): Promise<void> {
    // The search for stray processes blocks, so a short report goes first.
    await setImmediate();
    await terminate(dir);
    // A repeat of this activity may come when the next run has the worktree.
    if (run === runsOf(task).at(-1)) tidy(dir);
  }

  return heartbeating(async (signal) => {
    const ending = await watch(dir, { limitMs, signal, onTick });
    const [reporting, cleared] = [reportOn(ending), clear()];
    await Promise.all([cleared, reporting.then((report) => onEnd(report, cleared))]);
    return reporting;
  });
}
