// Waiting for a task's run to end, and saying how it went.
import { cancellationSignal } from '@temporalio/activity';
import type { Role, RunReport } from '../../domain/agent';
import { formatDuration } from '../../domain/time';
import { log } from '../../engine/log';
import { standsInLine } from '../../engine/slot-lending';
import { readRange } from '../../home/files';
import { loginDirEnv, withheldHint } from '../agents/login';
import { stopOf } from '../agents/output/stops';
import { runtimes } from '../agents/runtimes';
import { type Ending, endingOf, stderrOf, stdoutOf, terminate, watch } from '../process/detached';
import { frozenProfiles } from './frozen-profiles';
import { noteLeftovers } from './leftovers';
import { runDir, taskEnv } from './places';
import { factsOfRun, tidy } from './runs';
import { closeRun, seeWriter } from './unflushed';

export interface Watched {
  task: string;
  run: string;
  limitMs: number;
}

/** `lentSlot`: it gave its agent slot away while it stood in a line, and has not had it back. */
export type ScriptEnding = Ending & { log: string; lentSlot?: boolean };

export async function watchScript(
  { task, run, limitMs }: Watched,
  keepChildren: boolean,
  hasSlot: () => boolean,
): Promise<ScriptEnding> {
  const dir = runDir(task, run);
  const seenRunning = endingOf(dir) === undefined;
  seeWriter(task);
  const ending = await watch(dir, { limitMs, signal: cancellationSignal(), isWaiting: () => standsInLine(task) });
  if (!keepChildren || ending.ended !== 'exited') await terminate(dir);
  // A worktree that has gone meanwhile is noticed by the next step.
  await noteLeftovers(task, run, seenRunning).catch((error) =>
    log(`could not list what ${run} of ${task} left`, error),
  );
  await closeRun(task);
  return { ...ending, log: stdoutOf(dir), lentSlot: standsInLine(task) || !hasSlot() };
}

const SCAN_BYTES = 2 ** 20;

/** `onReply` is called once, when the model is first seen to answer. */
export async function watchAgent(
  { task, run, limitMs }: Watched,
  onReply?: () => Promise<unknown>,
): Promise<RunReport> {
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

  seeWriter(task);
  const ending = await watch(dir, { limitMs, signal: cancellationSignal(), onTick });
  await terminate(dir);
  tidy(dir);
  await closeRun(task);
  // Without them, nothing says how to read its output.
  if (!facts) return { ...stopOf('interrupted', `${dir}/run.json was damaged.`), summary: '' };
  return { ...(await reportOn(ending)), exitCode: ending.ended === 'exited' ? ending.code : undefined };
}
