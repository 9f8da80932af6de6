// Waits for a task's run to end, and reports the result.

import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loginDirEnv, withheldHint } from '../../../adapters/agents/login';
import { reviewProblemInText } from '../../../adapters/agents/output/review';
import { stopOf } from '../../../adapters/agents/output/stops';
import { runtimes } from '../../../adapters/agents/runtimes';
import { explainRefusedWrite } from '../../../adapters/confinement/refused-write';
import type { Role, RunReport, Tokens } from '../../../domain/agent/agent';
import type { ProcessEnding } from '../../../domain/process';
import { NEWER_LIMITS } from '../../../domain/task/budgets';
import { formatDuration } from '../../../domain/time';
import { runDir } from '../../../home/task-files';
import { log } from '../../../system/log';
import { endingOf, stderrOf, stdoutOf, terminateDetached, watchDetached } from '../../../system/processes/detached';
import type { Engine } from '../../engine';
import { stopScriptIfPaused, wasStoppedByPause } from '../../quota/pause';
import { hasSlot, scriptIsWaiting } from '../agent-slot';
import { taskEnv } from '../environment';
import { frozenProfiles } from '../frozen-profiles';
import { markIntactIfWriterAlive, markRunFlushed } from '../workspace/dirty-marker';
import { recordLeftovers } from '../workspace/leftovers';
import { undoFailedCheck } from '../workspace/script-changes';
import { AgentProgress } from './agent-progress';
import { RunMeter } from './run-meter';
import { cleanUpAfterRun, readRunFacts } from './runs';

export interface WatchedRun {
  task: string;
  run: string;
  limitMs: number;
}

/** `lentSlot`: the script released its agent slot while waiting in a line, and has not got it back. `held`: `pause --now` ended it. */
export type ScriptEnding = ProcessEnding & { log: string; lentSlot?: boolean; refusedWrite?: string; held?: boolean };

export async function watchScript(
  engine: Engine,
  { task, run, limitMs }: WatchedRun,
  keepChildren: boolean,
  signal: AbortSignal,
): Promise<ScriptEnding> {
  const dir = runDir(task, run);
  const seenRunning = endingOf(dir) === undefined;
  markIntactIfWriterAlive(task);
  const ending = await watchDetached(dir, {
    limitMs,
    signal,
    isWaiting: () => scriptIsWaiting(task),
    onTick: () => stopScriptIfPaused(dir),
  });
  if (!keepChildren || ending.ended !== 'exited') await terminateDetached(dir);
  const isFailedCheck = run.endsWith('-check') && !(ending.ended === 'exited' && ending.code === 0);
  // A worktree that has gone meanwhile is noticed by the next step.
  await recordLeftovers(task, run, seenRunning)
    .then(() => (isFailedCheck ? undoFailedCheck(task, run) : undefined))
    .catch((error) => log(`could not list what ${run} of ${task} left`, error));
  await markRunFlushed(task);
  const refusedWrite = ending.ended === 'exited' && ending.code !== 0 ? explainRefusedWrite(dir) : undefined;
  return {
    ...ending,
    held: wasStoppedByPause(dir),
    refusedWrite,
    log: stdoutOf(dir),
    lentSlot: scriptIsWaiting(task) || !hasSlot(engine, task),
  };
}

export interface WatchedAgent extends WatchedRun {
  /** Absent for a run that the first release began. */
  silenceMs?: number;
  /** What the resumed conversation had reported before this run. */
  before?: Tokens;
}

/** `onReply` is called once, when the model is first seen to answer. */
export async function watchAgent(
  engine: Engine,
  { task, run, limitMs, silenceMs = NEWER_LIMITS.silence, before }: WatchedAgent,
  signal: AbortSignal,
  onReply?: () => Promise<unknown>,
): Promise<RunReport> {
  const dir = runDir(task, run);
  const facts = readRunFacts(dir);
  const runtime = runtimes[facts?.runtime ?? 'command'];
  const progress = new AgentProgress(dir, runtime, silenceMs);
  const [profile, saved] = [frozenProfiles(task)[facts?.profile ?? ''], taskEnv(task)];
  const env = { ...saved, ...loginDirEnv(saved, profile, runtime.login), ...profile?.env };
  const meter = new RunMeter(engine, { task, run, runtime, env, progress, before });
  const silentMark = join(dir, 'silent');
  let replyReported = false;

  async function onTick(): Promise<void> {
    progress.update();
    await meter.tick();
    if (progress.replied && !replyReported) {
      await onReply?.();
      replyReported = true;
    }
    if (progress.stall === 'silent') writeFileSync(silentMark, '');
    if (progress.stall) await terminateDetached(dir);
  }

  async function reportOn(ending: ProcessEnding): Promise<RunReport> {
    const given = await runtime.report({
      stdout: stdoutOf(dir),
      stderr: stderrOf(dir),
      exitCode: ending.ended === 'exited' ? ending.code : null,
      now: Date.now(),
      zone: env.TZ,
      live: { role: (facts?.kind ?? 'developer') as Role, dir, env, allowance: meter.allowance },
    });
    const report = await meter.complete(given);
    if (report.stop === 'auth') report.reason += withheldHint(env, profile, runtime.login);
    if (report.stop === 'interrupted' && existsSync(silentMark))
      report.reason = `It was ended after ${formatDuration(silenceMs)} with no output and no command at work (limits.silence).`;
    if (report.stop === 'finished' && facts?.kind === 'reviewer' && !report.review)
      report.reviewProblem ??= reviewProblemInText(report.summary);
    if (ending.ended !== 'timed_out') return report;
    const reason = `It ran past its limit of ${formatDuration(limitMs)}.`;
    return { ...report, stop: 'failed', review: undefined, reason };
  }

  markIntactIfWriterAlive(task);
  const ending = await watchDetached(dir, { limitMs, signal, onTick, isWaiting: () => progress.hasEndedTurn }).finally(
    () => meter.close(),
  );
  await terminateDetached(dir);
  cleanUpAfterRun(dir);
  await markRunFlushed(task);
  // Without `run.json` the runtime is unknown, so the output cannot be parsed.
  if (!facts) return { ...stopOf('interrupted', `${dir}/run.json was damaged.`), summary: '' };
  return { ...(await reportOn(ending)), exitCode: ending.ended === 'exited' ? ending.code : undefined };
}
