import { cancellationSignal } from '@temporalio/activity';
import type { Combination, MoveResult } from '../domain/landing/advance';
import type { Readiness } from '../domain/landing/landing';
import type { LineCommand, LinePlace, Standing, Trial, TrialScript } from '../domain/landing/line';
import type { LeaseEnd } from '../domain/lease/lease';
import type { StepInput } from '../domain/task/activity-inputs';
import type { Engine } from '../engine/engine';
import { type Candidate, combine } from '../engine/landing/combine';
import { type Destination, tellLine } from '../engine/landing/lines';
import { moveBase } from '../engine/landing/move';
import { clearLanded, mergeBaseIn, readReadiness } from '../engine/landing/task-steps';
import type { PreparedTrial, TrialEnding } from '../engine/landing/trial';
import { prepareTrial, removeLineCheckout, runTrialScript, stopTrial } from '../engine/landing/trial';
import { signalLease } from '../engine/leases/leases';
import { untilUnpaused } from '../engine/quota/pause';
import { stoppable, stopSteps } from './stoppable';

export interface LandingActivities {
  tellLine(to: Destination, command: LineCommand): Promise<Standing | undefined>;
  readReadiness(input: StepInput): Promise<Readiness>;
  mergeBaseIn(input: StepInput): ReturnType<typeof mergeBaseIn>;
  clearLanded(input: StepInput): Promise<string | undefined>;
  combineWork(line: LinePlace, batch: Candidate[]): Promise<Combination>;
  prepareTrial(line: LinePlace, trial: Trial): Promise<PreparedTrial>;
  runTrialScript(trial: Trial, input: StepInput, script: TrialScript): Promise<TrialEnding>;
  /** `midway`: one of the trial's activities may still be running. */
  stopTrial(trial: Trial, midway: boolean): Promise<void>;
  untilUnpaused(): Promise<void>;
  moveBase(line: LinePlace, combination: Combination): Promise<MoveResult>;
  removeLineCheckout(line: LinePlace): Promise<void>;
}

const TRIAL_ENDED: LeaseEnd = { cause: 'task_ended', reason: 'the check before a landing ended' };

export const landingActivities = (engine: Engine): LandingActivities => ({
  tellLine: (to, command) => tellLine(engine, to, command),
  readReadiness: (input) => readReadiness(engine, input),
  mergeBaseIn: (input) => stoppable(input.task.id, () => mergeBaseIn(input)),
  clearLanded: (input) => clearLanded(engine, input),
  combineWork: (line, batch) => combine(engine, line, batch),
  prepareTrial: (line, trial) => stoppable(trial.task, (signal) => prepareTrial(engine, line, trial, signal)),
  runTrialScript: (trial, input, script) =>
    stoppable(trial.task, (signal) => runTrialScript(engine, trial, input, script, signal)),
  async stopTrial(trial, midway) {
    if (midway) await stopSteps(trial.task);
    await stopTrial(trial);
    if (trial.lease) await signalLease(engine, trial.lease, 'cancel', { end: TRIAL_ENDED });
  },
  untilUnpaused: () => untilUnpaused(engine, cancellationSignal()),
  moveBase,
  removeLineCheckout,
});
