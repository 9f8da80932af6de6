// What a hold means for a task.

import type { RuntimeName } from '../agent/agent';
import type { DailyLimits } from '../task/limits';
import type { Waiting } from '../task/task';
import { iso } from '../time';
import { raiseCommand } from './budget';
import { type Hold, type HoldCause, type ProfileRules, UNKNOWN } from './hold';

/** A profile that could take a task's next run. Its rules, and the day's limits, are as the task froze them. */
export interface Candidate extends ProfileRules, DailyLimits {
  profile: string;
  /** Absent in a task that an earlier layby froze. */
  runtime?: RuntimeName;
  account: string;
  modelGate: string;
  /** The rule held it back, so its gates were not asked. */
  held?: boolean;
}

/** The terms on which a run is admitted. */
export interface RunTerms {
  candidate: Candidate;
  waived: HoldCause[];
}

const WAITING_REASON: Record<HoldCause, Waiting['reason']> = {
  pause: 'paused',
  task_budget: 'budget',
  unmeasured: 'budget',
  at: 'schedule',
  hours: 'schedule',
  fresh_at: 'schedule',
  daily_budget: 'budget',
  cap: 'usage_cap',
  pause_at: 'usage_cap',
  spare: 'spare',
  reserved: 'budget',
};

export const waitingFor = ({ cause, start, detail }: Hold): Waiting => ({
  reason: WAITING_REASON[cause],
  until: start === UNKNOWN ? null : iso(start),
  detail,
});

export const needsPerson = ({ cause }: Hold): boolean => cause === 'task_budget' || cause === 'unmeasured';

/** What a person is asked about a hold that `needsPerson`. */
export const questionAbout = (task: string, { detail, unit }: Hold): string =>
  unit ? `${detail} To go on, raise it: ${raiseCommand(task, unit)}` : `${detail} Then resume.`;

/** Of the holds on a task's profiles, the one that decides: that which ends first, and by itself if any does. */
export const soonest = (holds: Hold[]): Hold | undefined =>
  holds.toSorted((a, b) => a.start - b.start || Number(needsPerson(a)) - Number(needsPerson(b)))[0];

/** What the person who resumed a task knew of it. */
export interface ResumeIntent {
  /** They typed `task resume` while it waited, which says "now". */
  isForNow?: boolean;
  /** They answered a question that named the end of its wait. */
  sawWait?: boolean;
}

/** What a resume lets the next run pass, of what is in its way at its start. An answer about anything else passes nothing. */
export const waivedBy = ({ isForNow, sawWait }: ResumeIntent, causes: HoldCause[]): HoldCause[] =>
  causes.filter((cause) =>
    cause === 'pause_at' ? isForNow || sawWait : isForNow && ['at', 'hours', 'fresh_at', 'spare'].includes(cause),
  );
