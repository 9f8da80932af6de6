// The one place where what an earlier release stored is brought up to date.

import type { Admission } from './agent/account';
import type { PoolCommand } from './pool/ticket';
import type { Delivery, OpenPull, PullState } from './remote/delivery';
import { newOpenPull } from './remote/delivery';
import type { Workspace } from './task/activity-inputs';
import { freshBudgets, NEWER_LIMITS } from './task/budgets';
import type { TaskState } from './task/state';
import type { Wait } from './wait/wait';

/** A copy of `stored` with its keys renamed; `names` maps old names to current ones. */
function renamed<T extends object>(stored: T, names: Record<string, keyof T & string>): T {
  const currentName = (key: string): string => (Object.hasOwn(names, key) ? (names[key] as string) : key);
  return Object.fromEntries(Object.entries(stored).map(([key, value]) => [currentName(key), value])) as T;
}

export const upgradeWait = <T extends Wait>(wait: T): T => renamed(wait, { rung: 'lastAlarmAt' });

export const upgradeWorkspace = <T extends Workspace>(workspace: T): T =>
  renamed(workspace, { making: 'worktreeGeneration' });

export const upgradeAdmission = (admission: Admission): Admission =>
  admission.admitted ? renamed(admission, { doubted: 'isProbe' }) : admission;

export const upgradePoolCommand = (command: PoolCommand): PoolCommand =>
  command.do === 'hold' ? renamed(command, { untold: 'evenIfGranted' }) : command;

/** Version 0 kept the state of a pull request in these flags. */
interface DeliveryFlags {
  outdated?: boolean;
  number?: number;
  published?: string;
  lagging?: string;
  hadChecks?: boolean;
  unchecked?: string;
  pendingSince?: number;
  consent?: string;
  queued?: string;
}

function pullStateOf(flags: DeliveryFlags, head: string | null): PullState {
  const { outdated, number, published = null, lagging = null, pendingSince = null } = flags;
  if (!number) return { state: outdated ? 'merged' : 'none' };
  const { hadChecks = false, unchecked, consent, queued } = flags;
  const pull: OpenPull = { ...newOpenPull(number), publishedHead: published, laggingHead: lagging, pendingSince };
  if (unchecked) pull.checks = { state: 'absent', head: unchecked, reportedBefore: hadChecks };
  else if (hadChecks) pull.checks = { state: 'reported' };
  if (queued && queued === head) pull.merge = { state: 'queued', head, consented: consent === head };
  else if (consent) pull.merge = { state: 'consented', head: consent };
  return pull;
}

function deliveryFromFlags(stored: Delivery & DeliveryFlags & { retargeted?: string }, head: string | null): Delivery {
  const { to, after, accounts, answered, ciRepairs, conflictRepairs, pushed = null, retargeted = null } = stored;
  const pull = pullStateOf(stored, head);
  // It did not note whose commits were pushed, so all count as others'.
  return {
    to,
    after,
    accounts,
    answered,
    ciRepairs,
    conflictRepairs,
    pushed,
    foreignHead: pushed,
    retargetedHead: retargeted,
    pull,
  };
}

function fromVersion0({ force, ...stored }: TaskState & { force?: boolean }): TaskState {
  const state = renamed(stored, {
    setUpIn: 'setupGeneration',
    told: 'reportedProgress',
    strikes: 'backoffsInRow',
    pause: 'backoff',
    unedited: 'textBeforeEdit',
    results: 'yieldResults',
  });
  return {
    ...freshBudgets(state.limits),
    ...state,
    limits: { ...NEWER_LIMITS, ...state.limits },
    summaries: state.task.summary ? [{ round: state.task.round, text: state.task.summary }] : [],
    forReviewer: [],
    awaitsPlan: state.stage === 'plan' || (state.stage === 'closed' && !state.developed && Boolean(state.task.plan)),
    answerOnly: false,
    acceptedPaths: [],
    pendingResume: force ? { at: Date.now() } : undefined,
    delivery: state.delivery && deliveryFromFlags(state.delivery, state.task.head),
  };
}

/** Version 1 kept notes out of the task's record, as bare texts. */
function fromVersion1({ notes = [], ...state }: TaskState & { notes?: string[] }): TaskState {
  return { ...state, task: { ...state.task, notes: notes.map((text) => ({ text })) } };
}

/** The step at each index takes a state from that version to the next. A state with no version is of version 0. */
const STEPS: ((state: TaskState) => TaskState)[] = [fromVersion0, fromVersion1];

export const STATE_VERSION: number = STEPS.length;

export function upgradeTaskState(stored: TaskState): TaskState {
  const { version = 0 } = stored;
  const state = STEPS.slice(version).reduce((older, step) => step(older), stored);
  return { ...state, version: Math.max(version, STATE_VERSION) };
}
