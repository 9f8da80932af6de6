// Waiting for a task's run to end, and saying how it went.
import { setImmediate } from 'node:timers/promises';
import type { Role, RunReport } from '../../domain/agent';
import { formatDuration } from '../../domain/time';
import { log } from '../../engine/log';
import { readRange } from '../../home/files';
import { loginDirEnv, withheldHint } from '../agents/login';
import { runtimes } from '../agents/runtimes';
import { heartbeating } from '../heartbeat';
import { type Ending, endingOf, runnerOf, stderrOf, stdoutOf, terminate, watch } from '../process/detached';
import { lookoutFor } from '../process/sweep';
import { frozenProfiles } from './frozen-profiles';
import { noteLeftovers } from './leftovers';
import { runDir, runsOf, taskEnv } from './places';
import { factsOfRun, tidy } from './runs';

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
    const seenRunning = endingOf(dir) === undefined;
    const ending = await watch(dir, { limitMs, signal });
    if (!keepChildren || ending.ended !== 'exited') await terminate(dir);
    // A worktree that has gone meanwhile is noticed by the next step.
    await noteLeftovers(task, run, seenRunning).catch((error) =>
      log(`could not list what ${run} of ${task} left`, error),
    );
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
  const leftAnything = lookoutFor(dir, runnerOf(dir)?.pid ?? 0);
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
    if (leftAnything()) await terminate(dir);
    // A repeat of this activity may come when the next run has the worktree.
    if (run === runsOf(task).at(-1)) tidy(dir);
  }

  return heartbeating(async (signal) => {
    const ending = await watch(dir, { limitMs, signal, onTick });
    const [reporting, cleared] = [reportOn(ending), clear()];
    await Promise.all([cleared, reporting.then((report) => onEnd(report, cleared))]);
    await terminate(dir);
    return reporting;
  });
}
