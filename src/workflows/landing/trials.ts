// Runs the base's `install`, `setup`, stack and `check` on a commit.

import { ApplicationFailure, CancellationScope, uuid4 } from '@temporalio/workflow';
import { type CheckResult, hasLeavers } from '../../domain/landing/advance';
import type { Entry, Line, LinePlace, Trial, TrialScript } from '../../domain/landing/line';
import type { Lease, LeaseStatus } from '../../domain/lease/lease';
import type { StepInput } from '../../domain/task/activity-inputs';
import { describeEnding } from '../../domain/task/script-ending';
import { longActivity, shortActivity } from '../common/activities';
import type { Publisher } from '../common/publisher';
import { settledFlag, waitUntil } from '../common/signals';

/** `lost`: it was cut short, as by a reboot, and says nothing about the commit. */
type Outcome = CheckResult | { outcome: 'lost' } | { outcome: 'paused' };

const MOST_LOST = 5;
const ENDED: LeaseStatus[] = ['reaped', 'reap_failed'];

class Abandoned extends Error {}

export class Trials {
  constructor(
    private readonly line: Line,
    private readonly place: LinePlace,
    private readonly publisher: Publisher<Line>,
  ) {}

  show(doing: string | undefined): void {
    this.line.doing = doing;
    this.publisher.publish();
  }

  async check(commit: string, tip: string, members: Entry[]): Promise<CheckResult> {
    // A failure is that of the last member, whose folder then has the log.
    const { task } = members.at(-1) as Entry;
    const tasks = members.map((member) => member.task);
    for (let lost = 0; lost < MOST_LOST; ) {
      const trial: Trial = { id: uuid4().slice(0, 8), commit, tip, task, tasks };
      this.line.trial = trial;
      const result = await this.run(trial).catch((error): Outcome | Error =>
        error instanceof Abandoned ? { outcome: 'abandoned' } : error,
      );
      await this.end(result instanceof Error || result.outcome === 'abandoned');
      if (result instanceof Error) throw result;
      if (result.outcome === 'lost') lost++;
      else if (result.outcome !== 'paused') return result;
      else if (!(await this.sitOutPause())) return { outcome: 'abandoned' };
    }
    throw ApplicationFailure.nonRetryable(
      `The check before the landing was killed ${MOST_LOST} times in a row. Resume to try again.`,
    );
  }

  /** Ends the present trial's processes and its stack. No trial sees another's data. */
  async end(midway: boolean): Promise<void> {
    const { trial } = this.line;
    if (!trial) return;
    await shortActivity('end the check').stopTrial(trial, midway);
    if (trial.lease) await this.leaseIn(trial.lease, ENDED, waitUntil);
    this.line.trial = undefined;
  }

  /** Holds no stack meanwhile. Says whether the batch still stands. */
  private async sitOutPause(): Promise<boolean> {
    this.show('waiting for `layby unpause`');
    const scope = new CancellationScope();
    const isUnpaused = settledFlag(scope.run(() => longActivity('paused').untilUnpaused()));
    await waitUntil(() => isUnpaused() || this.isAbandoned);
    scope.cancel();
    return !this.isAbandoned;
  }

  private get isAbandoned(): boolean {
    return hasLeavers(this.line) || this.line.closedBy !== undefined;
  }

  private async until(ready: () => boolean): Promise<void> {
    await waitUntil(() => this.isAbandoned || ready());
    if (this.isAbandoned) throw new Abandoned();
  }

  private async unlessAbandoned<T>(work: Promise<T>): Promise<T> {
    await this.until(settledFlag(work));
    return work;
  }

  private async leaseIn(
    id: string,
    states: LeaseStatus[],
    wait: (ready: () => boolean) => Promise<unknown> = (ready) => this.until(ready),
  ): Promise<Lease> {
    const watching = this.publisher.watch('lease', id, { where: { state: states } });
    await wait(() => watching.match !== undefined).finally(() => watching.stop());
    return watching.match?.value as Lease;
  }

  private async takeStack(trial: Trial, input: StepInput): Promise<Lease> {
    this.show(`waiting for the stack ${input.frozen.stack}`);
    for (;;) {
      const { lease, inTheWay } = await shortActivity('ask for the stack').claimTaskStack(input, uuid4());
      trial.lease = lease.id;
      const now = await this.leaseIn(lease.id, inTheWay ? ENDED : ['active', ...ENDED]);
      if (!inTheWay || now.state === 'reap_failed') return now;
    }
  }

  private async runScript(trial: Trial, input: StepInput, script: TrialScript): Promise<Outcome> {
    const { kind, limitMs } = script;
    this.show(`running ${kind}${trial.commit === trial.tip ? ` on ${this.line.base} alone` : ''}`);
    const ending = await this.unlessAbandoned(longActivity(kind).runTrialScript(trial, input, script));
    if (ending === 'paused') return { outcome: ending };
    const failure = describeEnding(kind, ending, limitMs);
    if (!failure) return { outcome: 'passed' };
    const lostStack = trial.lease && !(await shortActivity('look at the stack').keepsLease(trial.lease, false));
    return ending.ended === 'lost' || lostStack ? { outcome: 'lost' } : { outcome: 'failed', failure, log: ending.log };
  }

  private async run(trial: Trial): Promise<Outcome> {
    this.show('making a checkout');
    const { input, scripts } = await this.unlessAbandoned(longActivity('check out').prepareTrial(this.place, trial));
    for (const script of scripts) {
      if (script.kind === 'check' && input.frozen.stack !== undefined) {
        const { id, ports, project, stack, state, ended } = await this.takeStack(trial, input);
        const failure = `The stack "${stack}" did not come up: ${ended?.reason}. See \`layby stack status ${id}\`.`;
        if (state !== 'active') return { outcome: 'failed', failure };
        input.lease = { id, ports, project };
      }
      const result = await this.runScript(trial, input, script);
      if (result.outcome !== 'passed') return result;
    }
    return { outcome: 'passed' };
  }
}
