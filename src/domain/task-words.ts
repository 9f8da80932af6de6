// A task's state and events in words, for the CLI and the dashboard alike.
import type { ActionType, TaskEvent, TaskRow, Waiting } from './task';
import { localTime } from './time';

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

export const ASKS: Record<ActionType, string> = {
  policy_escalation: 'parked',
  attempts_exhausted: 'out of attempts',
  question: 'has a question',
  plan_review: 'has a plan to approve',
  final_review: 'ready to merge',
};

/** Where a task stands, in a few words. */
export function standingOf({ status, waiting, action, running }: TaskRow): string {
  if (action) return `needs you: ${ASKS[action.type]}`;
  if (waiting)
    return `waiting for ${WAITS_FOR[waiting.reason]}${waiting.until ? ` until ${localTime(waiting.until)}` : ''}`;
  if (running?.kind === 'setup') return 'running setup';
  return running?.profile ? `${status} (${running.profile})` : status;
}

const spaced = (word: unknown): string => String(word).replaceAll('_', ' ');

const SENTENCES: Record<string, (event: TaskEvent) => string> = {
  run_started: ({ role, profile, round, resumed, fallback_for }) =>
    `${role} ${profile} ${resumed ? 'resumed its conversation' : 'started'}, round ${round}${fallback_for ? `, standing in for ${fallback_for}` : ''}`,
  run_ended: ({ role, profile, stop, until }) =>
    `${role} ${profile} ${spaced(stop)}${until ? ` until ${localTime(until as string)}` : ''}`,
  reviewed: ({ verdict, findings }) =>
    `review: ${spaced(verdict)}${findings ? `, ${findings} finding${findings === 1 ? '' : 's'}` : ''}`,
  escalated: ({ action }) => `needs you: ${ASKS[action as ActionType]}`,
  reassigned: ({ changes }) =>
    (changes as Record<string, string>[])
      .map(({ role, from, to }) => `${role} swapped from ${from} to ${to}`)
      .join(', '),
  snapshot_refrozen: ({ fields }) => `took up the new ${(fields as string[]).join(', ')}`,
  edited: ({ fields }) => `${(fields as string[]).join(', ')} edited`,
  resolved: ({ choice }) => `answered with ${choice}`,
  pr_opened: ({ pr }) => `opened pull request ${pr}`,
  base_changed: ({ from, to }) => `base changed from ${from} to ${to}`,
  pr_updated: ({ pr }) => `pushed to pull request ${pr}`,
  pr_merged: ({ pr }) => `pull request ${pr} merged`,
  pr_closed: ({ pr }) => `pull request ${pr} closed`,
  pr_left_open: () => 'could not close the pull request',
  ci_failed: ({ repair }) => `CI failed, repair ${repair}`,
  work_not_committed: () => 'its unfinished work could not be committed, and is only in its worktree',
  withdrawn: () => 'no longer needs you',
  retrying: ({ retry }) => `retry ${retry}`,
};

export function eventText(event: TaskEvent): string {
  const detail = event.reason ?? event.note;
  return `${SENTENCES[event.type]?.(event) ?? spaced(event.type)}${event.by ? ` by ${event.by}` : ''}${detail ? `: ${detail}` : ''}`;
}
