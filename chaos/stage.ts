import type { ChildProcess } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { call } from '../src/client/call';
import type { Input, OperationName, Output } from '../src/operations';
import { type RunOptions, World } from '../test/support/world';

export interface Hooks extends RunOptions {
  /** Called once the command says that it waits. */
  onWaiting?(): void;
  /** Called just before it is killed. */
  onKill?(): void;
}

type Result = Awaited<ReturnType<World['run']>>;

const UNREACHABLE = 5;

/** What the faults and the workloads of one run share. */
export class Stage {
  readonly world = new World();
  /** While this holds, workloads begin new work. */
  open = true;
  /** While this is false, commands wait to start. */
  machineIsUp = true;
  /** Odd while the disk is full. */
  diskChanges = 0;
  readonly commands = new Map<ChildProcess, Hooks>();
  /** What each workload is waiting for, to name it if it never comes. */
  readonly pending = new Set<string>();

  /** Adds a line to the evidence, which is on the real disk and in the order of events. */
  note(...words: (string | number)[]): void {
    appendFileSync(join(this.world.dir, 'evidence'), `${words.join(' ').replaceAll('\n', ' ')}\n`);
  }

  /** Reads from the daemon without starting it; undefined while it is away. */
  peek<N extends OperationName>(operation: N, input: Input<N>): Promise<Output<N> | undefined> {
    return call(operation, input, { env: this.world.env, start: false }).catch(() => undefined);
  }

  /**
   * Runs a command that may be killed. Gives nothing if a fault explains its failure; any other exit but those in
   * `expected` is a violation.
   */
  async cli(args: string[], hooks: Hooks = {}, expected = [0]): Promise<Result | undefined> {
    while (!this.machineIsUp) await sleep(50);
    const [disk, label] = [this.diskChanges, `layby ${args.join(' ')}`];
    const { child, output, done } = this.world.start(args, hooks);
    let waited = false;
    child.stderr.on('data', () => {
      if (waited || !this.commands.has(child) || !/Waiting for/.test(output.stderr)) return;
      waited = true;
      hooks.onWaiting?.();
    });
    this.commands.set(child, hooks);
    child.once('exit', () => this.commands.delete(child));
    this.pending.add(label);
    const result = await done;
    this.pending.delete(label);
    if (result.code === null) return undefined;
    if (expected.includes(result.code)) return result;

    const said = result.receipt?.error ?? result.stderr;
    if (disk % 2 === 1 || disk !== this.diskChanges || /ENOSPC|No space left|disk is full/.test(said))
      this.note('did', 'command refused on a full disk', '#', label, said);
    // Whoever is waiting rides out any outage.
    else if (result.code === UNREACHABLE && !waited) this.note('did', 'command refused in an outage', '#', label, said);
    else this.note('wrong', label, 'exited with', result.code, said);
    hooks.onKill?.();
    await sleep(500);
    return undefined;
  }
}
