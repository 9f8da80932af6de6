// Waits for a task's run to end, and reports the result.

import { loginDirEnv, withheldHint } from '../../../adapters/agents/login';
import { stopOf } from '../../../adapters/agents/output/stops';
import { runtimes } from '../../../adapters/agents/runtimes';
import { explainRefusedWrite } from '../../../adapters/confinement/refused-write';
import type { Role, RunReport } from '../../../domain/agent/agent';
import type { ProcessEnding } from '../../../domain/process';
import { formatDuration } from '../../../domain/time';
import { runDir } from '../../../home/task-files';
import { readRange } from '../../../system/files';
import { log } from '../../../system/log';
import { endingOf, stderrOf, stdoutOf, terminateDetached, watchDetached } from '../../../system/processes/detached';
import type { Engine } from '../../engine';
import { hasSlot, scriptIsWaiting } from '../agent-slot';
import { taskEnv } from '../environment';
import { frozenProfiles } from '../frozen-profiles';
import { markIntactIfWriterAlive, markRunFlushed } from '../workspace/dirty-marker';
import { recordLeftovers } from '../workspace/leftovers';
import { cleanUpAfterRun, readRunFacts } from './runs';

export interface WatchedRun {
  task: string;
  run: string;
  limitMs: number;
}

/** `lentSlot`: the script released its agent slot while waiting in a line, and has not got it back. */
export type ScriptEnding = ProcessEnding & { log: string; lentSlot?: boolean; refusedWrite?: string };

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
  });
  if (!keepChildren || ending.ended !== 'exited') await terminateDetached(dir);
  // A worktree that has gone meanwhile is noticed by the next step.
  await recordLeftovers(task, run, seenRunning).catch((error) =>
    log(`could not list what ${run} of ${task} left`, error),
  );
  await markRunFlushed(task);
  const refusedWrite = ending.ended === 'exited' && ending.code !== 0 ? explainRefusedWrite(dir) : undefined;
  return { ...ending, refusedWrite, log: stdoutOf(dir), lentSlot: scriptIsWaiting(task) || !hasSlot(engine, task) };
}

const SCAN_BYTES = 2 ** 20;

/** `onReply` is called once, when the model is first seen to answer. */
export async function watchAgent(
  { task, run, limitMs }: WatchedRun,
  signal: AbortSignal,
  onReply?: () => Promise<unknown>,
): Promise<RunReport> {
  const dir = runDir(task, run);
  const facts = readRunFacts(dir);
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

  async function reportOn(ending: ProcessEnding): Promise<RunReport> {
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

  markIntactIfWriterAlive(task);
  const ending = await watchDetached(dir, { limitMs, signal, onTick });
  await terminateDetached(dir);
  cleanUpAfterRun(dir);
  await markRunFlushed(task);
  // Without `run.json` the runtime is unknown, so the output cannot be parsed.
  if (!facts) return { ...stopOf('interrupted', `${dir}/run.json was damaged.`), summary: '' };
  return { ...(await reportOn(ending)), exitCode: ending.ended === 'exited' ? ending.code : undefined };
}
