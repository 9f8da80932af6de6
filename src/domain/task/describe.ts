// A task's state and events in words, for the CLI and the dashboard alike.

import type { Review, StopKind } from '../agent/agent';
import { localTime } from '../time';
import type { Cause } from './causes';
import type { TaskEvent } from './events';
import type { Action, ActionType, Span, TaskRow, TaskStatus, Waiting } from './task';

const WAITS_FOR: Record<Waiting['reason'], string> = {
  agent_slot: 'an agent slot',
  usage_cap: 'a usage cap',
  throttled: 'throttling to pass',
  outage: 'an outage to pass',
  dependency: 'work that it depends on',
  stack: 'its stack',
  ci: 'CI',
  landing: 'its turn to land',
  condition: 'a condition',
  schedule: 'its schedule',
  paused: 'the pause to end',
  spare: 'spare quota',
  budget: 'room in a budget',
};

const ACTION_LABELS: Record<ActionType, string> = {
  policy_escalation: 'parked',
  attempts_exhausted: 'out of attempts',
  question: 'has a question',
  plan_review: 'has a plan to approve',
  final_review: 'ready to merge',
};

const CAUSE_LABELS: Record<Cause, string> = {
  by_hand: 'parked by hand',
  login: 'login expired',
  billing: 'billing problem',
  agent_limit: "at its agent's own limit",
  budget: 'stopped by a budget',
  sandbox: 'no sandbox',
  install: 'install failed',
  setup: 'setup failed',
  stack: 'stack not up',
  dependency: 'dependency closed',
  deadlock: 'deadlocked',
  long_wait: 'wait too long',
  reviews: 'reviews go in circles',
  conflict: 'merge conflict',
  base_red: 'its base is red',
  cannot_land: 'cannot land',
  branch_in_use: 'branch checked out elsewhere',
  remote: 'refused by a service',
  pull_request: 'pull request stuck',
  step_failed: 'a step failed',
};

const VERDICT_LABELS: Record<Review['verdict'], string> = {
  approved: 'approved',
  changes_requested: 'changes requested',
  needs_human: 'a question for you',
};

const STOP_LABELS: Partial<Record<StopKind, string>> = {
  auth: 'could not sign in',
  billing: 'stopped over billing',
  budget: 'reached its own limit',
  held: 'was held back',
  outage: 'met an outage',
  sandbox_unavailable: 'had no sandbox',
  conversation_lost: 'lost its conversation',
};

export const describeAction = ({ type, cause }: Pick<Action, 'type' | 'cause'>): string =>
  cause ? CAUSE_LABELS[cause] : ACTION_LABELS[type];

export const describeStatus = (status: TaskStatus): string => (status === 'needs_human' ? 'waiting for you' : status);

export const describeVerdict = (verdict: Review['verdict']): string => VERDICT_LABELS[verdict];

export const describeWaiting = (reason: Waiting['reason']): string => WAITS_FOR[reason];

export const describeSpan = ({ label }: Span): string => ACTION_LABELS[label as ActionType] ?? spaced(label);

/** A task's status, in a few words. */
export function describeTask({ attached, status, waiting, action, running, landing, landed }: TaskRow): string {
  if (landed) return 'landed';
  if (attached) return `${attached.by} is attached`;
  if (action) return `needs you: ${describeAction(action)}`;
  if (waiting)
    return `waiting for ${WAITS_FOR[waiting.reason]}${waiting.until ? ` until ${localTime(waiting.until)}` : ''}`;
  if (landing && status === 'delivering') return 'landing';
  if (running?.kind === 'baseline') return 'checking the base';
  if (running?.kind === 'install' || running?.kind === 'setup') return `running ${running.kind}`;
  return running?.profile ? `${status} (${running.profile})` : status;
}

const spaced = (word: string): string => word.replaceAll('_', ' ');

function sentenceFor(event: TaskEvent): string {
  switch (event.type) {
    case 'run_started': {
      const fallback = event.fallback_for ? `, standing in for ${event.fallback_for}` : '';
      const began = event.resumed ? 'resumed its conversation' : 'started';
      return `${event.role} ${event.profile} ${began}, round ${event.round}${fallback}`;
    }
    case 'run_ended':
      return `${event.role} ${event.profile} ${STOP_LABELS[event.stop] ?? spaced(event.stop)}${event.until ? ` until ${localTime(event.until)}` : ''}`;
    case 'reviewed': {
      const { verdict, findings } = event;
      return `review: ${describeVerdict(verdict)}${findings ? `, ${findings} finding${findings === 1 ? '' : 's'}` : ''}`;
    }
    case 'escalated':
      return `needs you: ${describeAction({ type: event.action, cause: event.cause })}`;
    case 'reassigned':
      return event.changes.map(({ role, from, to }) => `${role} swapped from ${from} to ${to}`).join(', ');
    case 'snapshot_refrozen':
      return `took up the new ${event.fields.join(', ')}`;
    case 'edited':
      return `${event.fields.join(', ')} edited`;
    case 'resolved':
      return `answered with ${event.choice}`;
    case 'landing':
      return `sent to land on ${event.base}`;
    case 'landing_failed':
      return `could not land, repair ${event.repair}`;
    case 'landed':
      return `landed on ${event.base} as ${event.commit.slice(0, 10)}`;
    case 'not_landed':
      return 'left for you to land';
    case 'branch_kept':
      return 'its branch stays';
    case 'pr_opened':
      return `opened pull request ${event.pr}`;
    case 'base_changed':
      return `base changed from ${event.from} to ${event.to}`;
    case 'pr_updated':
      return `pushed to pull request ${event.pr}`;
    case 'pr_merged':
      return `pull request ${event.pr} merged`;
    case 'pr_closed':
      return `pull request ${event.pr} closed`;
    case 'pr_left_open':
      return 'could not close the pull request';
    case 'ci_failed':
      return `CI failed, repair ${event.repair}`;
    case 'work_not_committed':
      return 'its unfinished work could not be committed, and is only in its worktree';
    case 'withdrawn':
      return 'no longer needs you';
    case 'denied':
      return `the ${event.role} was denied`;
    case 'accepted':
      return `${event.what} accepted as it is`;
    case 'check_flaky':
      return 'the check is flaky: it failed, and then passed';
    case 'base_checked':
      return event.result === 'unknown'
        ? 'the check could not be run on the base'
        : `the check ${event.result} on the base`;
    case 'files_left_out':
      return `left out of the commit: ${event.paths.join(', ')}`;
    case 'hook_refused':
      return `the ${event.hook} hook refused the commit`;
    case 'said':
      return `note ${event.number}`;
    case 'heard':
      return `the ${event.role} heard note ${event.number}`;
    case 'retrying':
      return `retry ${event.retry}`;
    default:
      return spaced(event.type);
  }
}

export function eventText(event: TaskEvent): string {
  const detail = event.reason ?? event.note;
  return `${sentenceFor(event)}${event.by ? ` by ${event.by}` : ''}${detail ? `: ${detail}` : ''}`;
}
