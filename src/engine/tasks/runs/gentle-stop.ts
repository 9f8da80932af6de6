// Stops an agent between two commands, so that none is cut short and its conversation resumes cleanly.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Gauge } from '../../../adapters/agents/runtime';
import type { ProcessId } from '../../../domain/process';
import { MINUTE, SECOND } from '../../../domain/time';
import { cpuTimeOfLoneChild } from '../../../system/processes/cpu-time';
import { liveWrapperOf, terminateDetached } from '../../../system/processes/detached';
import { listProcesses } from '../../../system/processes/family';
import { isAlive } from '../../../system/processes/identity';
import { signalProcess } from '../../../system/processes/marks';
import type { AgentProgress } from './agent-progress';

/** The next request to the model follows a command's end within milliseconds. */
const LOOK_EVERY_MS = 4;
const LOOK_AT_PROCESSES_EVERY_MS = 100;
/** A program may report its usage as its last act. */
const PROGRAM_GRACE_MS = 2 * SECOND;
/** A call that stays open this long while the agent goes on with others is a server, not a command to wait for. */
const BACKGROUND_MS = 10 * MINUTE;
const EXIT_MS = 5 * SECOND;

export interface GentleStop {
  dir: string;
  /** Absent for a program whose output has no known format. Its commands are its child processes. */
  progress?: AgentProgress;
  gauge: Gauge;
  /** Asked all along: the reason may go away, or become one that cannot wait. */
  urgency(): 'now' | 'between_commands' | undefined;
  beforeStopping(): void;
}

/** The CLI and its helpers. Its commands lead groups of their own, and the wrapper must live to note the exit. */
function agentProcesses(wrapper: ProcessId): ProcessId[] {
  return listProcesses().filter(({ pid, leaders }) => pid !== wrapper.pid && leaders[0] === wrapper.pid);
}

/**
 * Gives a test of whether a program has no command, or has got past the one that it had at the first look. A script
 * always has a child, and so has a wrapper around an agent, whose next reply shows in its usage.
 */
function followProgram(wrapper: ProcessId, gauge: Gauge): () => Promise<boolean> {
  let first: { commands: ProcessId[]; usage: string } | undefined;
  function innermost(): ProcessId[] {
    const all = listProcesses();
    const below = (pid: number): ProcessId[] =>
      all
        .filter(({ parent }) => parent === pid)
        .flatMap((child) => (all.some(({ parent }) => parent === child.pid) ? below(child.pid) : child));
    return below(wrapper.pid);
  }
  return async () => {
    const usage = JSON.stringify((await gauge()).tokens ?? null);
    first ??= { commands: innermost(), usage };
    return cpuTimeOfLoneChild(wrapper.pid) !== undefined || usage !== first.usage || !first.commands.some(isAlive);
  };
}

export async function stopGently({ dir, progress, gauge, urgency, beforeStopping }: GentleStop): Promise<void> {
  const wrapper = liveWrapperOf(dir);
  if (!wrapper) return;
  // Listed ahead, since that takes longer than a gap may last.
  const listed = progress && agentProcesses(wrapper);
  const [began, openAtFirst] = [performance.now(), new Set(progress?.openCalls)];
  let wentOn = false;
  const hasProgramMovedOn = followProgram(wrapper, gauge);

  async function isBetweenCommands(): Promise<boolean> {
    const waited = performance.now() - began;
    if (!progress) return waited >= PROGRAM_GRACE_MS && (waited >= BACKGROUND_MS || (await hasProgramMovedOn()));
    const { hasOpenCall } = await gauge();
    progress.update();
    const newer = [...progress.openCalls].filter((call) => !openAtFirst.has(call));
    wentOn ||= newer.length > 0;
    const open = wentOn && waited >= BACKGROUND_MS ? newer.length : progress.openCalls.size;
    return !hasOpenCall && open === 0;
  }

  while (urgency() !== 'now' && !(await isBetweenCommands())) {
    if (!urgency()) return;
    await sleep(progress ? LOOK_EVERY_MS : LOOK_AT_PROCESSES_EVERY_MS);
  }
  if (!urgency() || progress?.hasEndedTurn) return;
  beforeStopping();
  // On SIGINT, unlike SIGTERM, a CLI closes its turn and reports its cost.
  const interrupted = (listed ?? []).filter((target) => signalProcess(target, 'SIGINT'));
  for (const end = Date.now() + EXIT_MS; interrupted.length > 0 && isAlive(wrapper) && Date.now() < end; )
    await sleep(20);
  await terminateDetached(dir);
}
