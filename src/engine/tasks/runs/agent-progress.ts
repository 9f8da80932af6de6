// Follows a running agent's output, to tell whether it is still at work.

import { LONGEST_LINE } from '../../../adapters/agents/output/events';
import type { Runtime } from '../../../adapters/agents/runtime';
import { SECOND } from '../../../domain/time';
import { readRange } from '../../../system/files';
import { LineFollower } from '../../../system/line-follower';
import { cpuTimeOfLoneChild } from '../../../system/processes/cpu-time';
import { liveWrapperOf, stderrOf, stdoutOf } from '../../../system/processes/detached';
import { MAX_TICK_MS } from '../../../system/stopwatch';

/** How long a CLI has to exit by itself after its final result. */
const EXIT_GRACE_MS = 10 * SECOND;
const SAMPLES_PER_SILENCE = 10;

export class AgentProgress {
  /** Whether the model has answered. */
  replied = false;
  readonly openCalls = new Set<string>();
  private turnEnded = false;
  private readonly output: LineFollower;
  private size = 0;
  private cpuTime?: string;
  /** Time is counted from `update` to `update`, so that a machine's sleep is left out. */
  private updatedAt = Date.now();
  private idleMs = 0;
  private sampledAtMs = 0;

  constructor(
    private readonly dir: string,
    private readonly runtime: Runtime,
    private readonly silenceMs: number,
  ) {
    this.output = new LineFollower(stdoutOf(dir), runtime.progress ? LONGEST_LINE : 0);
  }

  get hasEndedTurn(): boolean {
    return this.turnEnded;
  }

  /** `lingering`: it lives on after its final result. `silent`: it has done nothing for too long. */
  get stall(): 'lingering' | 'silent' | undefined {
    if (this.turnEnded) return this.idleMs >= Math.min(EXIT_GRACE_MS, this.silenceMs) ? 'lingering' : undefined;
    return this.idleMs >= this.silenceMs ? 'silent' : undefined;
  }

  update(): void {
    const now = Date.now();
    this.idleMs += Math.min(Math.max(now - this.updatedAt, 0), MAX_TICK_MS);
    this.updatedAt = now;
    const hadEnded = this.turnEnded;
    const printed = this.readOutput();
    // Whatever it prints after its final result, short of a new turn, does not extend the grace.
    if (hadEnded && this.turnEnded) return;
    if (printed || this.openCalls.size > 0 || this.programWorks()) [this.idleMs, this.sampledAtMs] = [0, 0];
  }

  /** Takes in the new lines, and says whether there was any output. */
  private readOutput(): boolean {
    const { progress, showsReply } = this.runtime;
    const lines = this.output.next();
    for (const line of lines) {
      this.replied ||= showsReply(line);
      const { turn, started = [], completed = [] } = progress?.(line) ?? {};
      if (turn) this.turnEnded = turn === 'ended';
      for (const call of started) this.openCalls.add(call);
      for (const call of completed) this.openCalls.delete(call);
    }
    const before = this.size;
    this.size = this.output.size + readRange(stderrOf(this.dir), 0, 0).size;
    return lines.length > 0 || this.size !== before;
  }

  /** A program that reports no tool calls is at work while it uses the CPU or runs another. */
  private programWorks(): boolean {
    if (this.runtime.progress || this.idleMs - this.sampledAtMs < this.silenceMs / SAMPLES_PER_SILENCE) return false;
    this.sampledAtMs = this.idleMs;
    const [before, wrapper] = [this.cpuTime, liveWrapperOf(this.dir)];
    this.cpuTime = wrapper && cpuTimeOfLoneChild(wrapper.pid);
    return this.cpuTime === undefined || this.cpuTime !== before;
  }
}
