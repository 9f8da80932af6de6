// Shortcuts that tasks of the first release took, which their histories need in order to replay.
import { defineUpdate, patched, setHandler } from '@temporalio/workflow';
import type { Admission } from '../../domain/agent/account';
import type { RunReport } from '../../domain/agent/agent';
import type { TaskState } from '../../domain/task/state';
import { replaysFirstRelease } from '../common/first-release';

/** Activity results carried the state of the gates. An account that is not listed had never been capped. */
interface Gates {
  at: number;
  gates: { account: string; generation: number; open: boolean }[];
}

export class FirstRelease {
  /** Whether this run began on the first release, where a lost workflow task could take a slot and start a run. */
  readonly startedOnFirstRelease = replaysFirstRelease();
  private gates?: Gates;
  private ended?: { run: string; report: RunReport };

  constructor(private readonly state: TaskState) {
    if (!this.startedOnFirstRelease) return;
    setHandler(defineUpdate<void, [FirstRelease['ended']]>('run ended'), (ended) => {
      if (ended && ended.run === state.task.running?.run) this.ended = this.recordGates(ended);
    });
  }

  recordGates<T extends object>(result: T): T {
    const { news } = result as { news?: Gates };
    if (news && news.at > (this.gates?.at ?? 0)) this.gates = news;
    return result;
  }

  forgetGates(): void {
    this.gates = undefined;
  }

  /** The admission that the task took from those results without asking. */
  admission(account: string): Admission | undefined {
    const gate = this.gates && (this.gates.gates.find((of) => of.account === account) ?? { generation: 0, open: true });
    this.forgetGates();
    const open = gate?.open && replaysFirstRelease();
    return open ? { admitted: true, account, generation: gate.generation, isProbe: false } : undefined;
  }

  /** A report that came by update, ahead of its activity's result. */
  reportOf(run: string): RunReport | undefined {
    return this.ended?.run === run ? this.ended.report : undefined;
  }

  /** Whether the task joined the line for a slot while its worktree was made. */
  joinsEarly(): boolean {
    const { frozen, started, pendingResume } = this.state;
    return (
      replaysFirstRelease() &&
      !frozen.stack &&
      (!started || (pendingResume !== undefined && patched('resume joins early')))
    );
  }
}
