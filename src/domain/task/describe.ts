// A task's state and events in words, for the CLI and the dashboard alike.

import { localTime } from '../time';
import type { TaskEvent } from './events';
import type { ActionType, TaskRow, Waiting } from './task';

const WAITS_FOR: Record<Waiting['reason'], string> = {
  agent_slot: 'an agent slot',
  usage_cap: 'a usage cap',
  throttled: 'throttling to pass',
  outage: 'an outage to pass',
  dependency: 'work that it depends on',
  stack: 'its stack',
  ci: 'CI',
  condition: 'a condition',
};

export const ACTION_LABELS: Record<ActionType, string> = {
  policy_escalation: 'parked',
  attempts_exhausted: 'out of attempts',
  question: 'has a question',
  plan_review: 'has a plan to approve',
  final_review: 'ready to merge',
};

/** A task's status, in a few words. */
export function describeTask({ status, waiting, action, running }: TaskRow): string {
  if (action) return `needs you: ${ACTION_LABELS[action.type]}`;
  if (waiting)
    return `waiting for ${WAITS_FOR[waiting.reason]}${waiting.until ? ` until ${localTime(waiting.until)}` : ''}`;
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
      return `${event.role} ${event.profile} ${spaced(event.stop)}${event.until ? ` until ${localTime(event.until)}` : ''}`;
    case 'reviewed': {
      const { verdict, findings } = event;
      return `review: ${spaced(verdict)}${findings ? `, ${findings} finding${findings === 1 ? '' : 's'}` : ''}`;
    }
    case 'escalated':
      return `needs you: ${ACTION_LABELS[event.action]}`;
    case 'reassigned':
      return event.changes.map(({ role, from, to }) => `${role} swapped from ${from} to ${to}`).join(', ');
    case 'snapshot_refrozen':
      return `took up the new ${event.fields.join(', ')}`;
    case 'edited':
      return `${event.fields.join(', ')} edited`;
    case 'resolved':
      return `answered with ${event.choice}`;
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
