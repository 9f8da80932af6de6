// A task as users see it.

import type { Review, Role, StopKind, Tokens } from '../agent/agent';
import type { Landed, Landing } from '../landing/landing';
import { PRIORITIES } from '../pool/ticket';
import type { Spending, TaskLimits } from '../quota/budget';
import type { Candidate } from '../quota/held-task';
import type { IssueLink } from '../remote/issue';
import type { Question } from '../wait/question';
import type { AttachedFile } from './attached-files';
import type { Attachment } from './attachment';
import type { Cause } from './causes';
import type { TaskEvent } from './events';
import type { Note } from './notes';

export const TASK_STATUSES = [
  'queued',
  'planning',
  'developing',
  'checking',
  'reviewing',
  'delivering',
  'needs_human',
  'done',
  'closed',
] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export const DELIVERIES = ['branch', 'land', 'pr'] as const;

export const TASK_PRIORITIES = [...PRIORITIES, 'spare'] as const;
export type TaskPriority = (typeof TASK_PRIORITIES)[number];

export interface Waiting {
  reason:
    | 'agent_slot'
    | 'usage_cap'
    | 'throttled'
    | 'outage'
    | 'dependency'
    | 'stack'
    | 'ci'
    | 'landing'
    | 'condition'
    | 'schedule'
    | 'paused'
    | 'spare'
    | 'budget';
  until: string | null;
  detail?: string;
}

export const CHOICES = {
  policy_escalation: ['resume', 'close'],
  attempts_exhausted: ['retry', 'close'],
  question: ['answer', 'close'],
  plan_review: ['approve', 'revise', 'close'],
  final_review: ['merge', 'repair', 'close'],
} as const;
export type ActionType = keyof typeof CHOICES;
/** The choices of `attempts_exhausted` where the work can also go on as it is. */
export const CHOICES_WITH_ACCEPT = ['retry', 'accept', 'close'] as const;
export type Choice = (typeof CHOICES)[ActionType][number] | 'accept';
export const ALL_CHOICES = [...new Set([...Object.values(CHOICES).flat(), 'accept'])] as [Choice, ...Choice[]];

/** An objection that a person has overruled. */
export interface Acceptance {
  what: 'check' | 'review' | 'files' | 'hooks';
  by: string;
  at: string;
}

/** What a person is asked. */
export interface Action {
  type: ActionType;
  /** Which kind of `policy_escalation` it is. */
  cause?: Cause;
  reason: string;
  until: string | null;
  choices: readonly Choice[];
  opened_at: string;
  /** The path of a log with details. */
  log?: string;
  /** The id for `layby answer`, if it came from `layby ask`. */
  request_id?: string;
  /** The account whose login failed. One `resume` answers for all the tasks that it has stopped. */
  account?: string;
}

export type Phase = 'working' | 'waiting' | 'retrying' | 'human';

/** A stretch of the timeline; it lasts until the next one starts, or the task ends. */
export interface Span {
  phase: Phase;
  /** The status, the waiting reason or the action's type. */
  label: string;
  from: string;
  profile?: string;
}

/** `ms` leaves out the span that is still open. */
export interface UsageTotals extends Tokens {
  runs: number;
  ms: Record<Phase, number>;
}

export interface RunningStep {
  /** The run's folder in the task's `runs`. */
  run: string;
  /** `baseline` is `check` on the base. */
  kind: Role | 'install' | 'setup' | 'check' | 'baseline';
  profile?: string;
  since: string;
}

export interface TaskText {
  title: string;
  body: string;
  accept: string[];
}

export interface Task extends TaskText, TaskLimits {
  id: string;
  /** The request that made it. */
  request?: string;
  /** The task from inside which it was added. */
  parent?: string;
  /** The name of the schedule, or the id of the intake, that added it. */
  schedule?: string;
  intake?: string;
  attachments?: AttachedFile[];
  host: string;
  status: TaskStatus;
  waiting: Waiting | null;
  /** While it waits on caps: the generation of each account's. Users do not see it. */
  capGenerations?: Record<string, number>;
  /** While it waits for admission: the profiles that could run. Users do not see it. */
  candidates?: Candidate[];
  /** `normal` if absent. */
  priority?: TaskPriority;
  /** Its first run does not start before this. */
  at?: string;
  /** The limits of tasks above it, by id, where a person has raised them for this one. */
  raised?: Record<string, TaskLimits>;
  /** When a person last set each of those and of its own, by id and name. The latest setting counts. */
  limits_set_at?: Record<string, string>;
  action: Action | null;
  /** Set while a person works in it with `task attach`. */
  attached?: Attachment;
  running: RunningStep | null;
  round: number;
  max_rounds: number;
  developer: string;
  reviewer: string;
  /** The user's checkout. */
  repo: string;
  /** The git folder that the checkout and the task's worktree share. */
  git_dir: string;
  base: string;
  /** Where the branch started; the diff is against this. */
  base_commit: string;
  branch: string;
  worktree: string;
  head: string | null;
  after: string[];
  deliver: (typeof DELIVERIES)[number];
  auto_merge: boolean;
  /** A task that has any never merges without a person. */
  accepted?: Acceptance[];
  /** The issue that the title, the body and the criteria came from. */
  issue: IssueLink | null;
  pr: { number: number; url: string } | null;
  landing?: Landing;
  landed?: Landed;
  plan: string | null;
  /** The developer's final message. */
  summary: string;
  /** What people have told its agents, oldest first. */
  notes?: Note[];
  /** The latest reviews. */
  reviews: (Review & { round: number; head: string; profile: string })[];
  last_stop: StopKind | null;
  /** `recent` is what the day's spend is summed from. Users do not see it. */
  usage: UsageTotals & { profiles: Record<string, UsageTotals>; recent?: Spending[] };
  /** The latest events and spans. */
  events: TaskEvent[];
  spans: Span[];
  created_at: string;
  finished_at: string | null;
}

/** The limits on a task's text, in characters. */
export const TEXT_LIMITS = { title: 1000, body: 200_000, criterion: 2000, criteria: 50, note: 20_000 } as const;

export const isFinished = ({ status }: Pick<Task, 'status'>): boolean => status === 'done' || status === 'closed';

export type TaskRow = Omit<
  Task,
  'body' | 'accept' | 'plan' | 'summary' | 'notes' | 'reviews' | 'usage' | 'events' | 'spans'
>;

export function taskRow({ body, accept, plan, summary, notes, reviews, usage, events, spans, ...row }: Task): TaskRow {
  return row;
}

export interface InboxItem extends Action {
  /** Absent for a question that no task has opened as its action; `request_id` then names it. */
  task_id?: string;
  /** Every task that a failed login has stopped, if there are several. `task_id` is the first. */
  task_ids?: string[];
  /** Who is attached to the task. It takes no answer meanwhile. */
  attached_by?: string;
  /** The task's repository. */
  repo?: string;
  title: string;
}

/** The tasks that wait for the same login as this one, itself included, longest waiting first. */
export function stoppedByLogin(tasks: Task[], { host, action, attached }: Task): Task[] {
  if (!action?.account || attached) return [];
  const openedAt = (task: Task): number => Date.parse(task.action?.opened_at ?? '');
  return tasks
    .filter((task) => task.host === host && !task.attached && task.action?.account === action.account)
    .sort((a, b) => openedAt(a) - openedAt(b));
}

function itemsOfTask(task: Task, all: Task[]): InboxItem[] {
  const { id, title, action } = task;
  if (!action) return [];
  if (task.attached) return [{ task_id: id, title, attached_by: task.attached.by, ...action }];
  const task_ids = stoppedByLogin(all, task).map((each) => each.id);
  if (task_ids.length < 2) return [{ task_id: id, title, ...action }];
  if (task_ids[0] !== id) return [];
  return [
    {
      task_id: id,
      task_ids,
      title: `Sign in to ${action.account}; resuming this resumes ${task_ids.length} tasks`,
      ...action,
    },
  ];
}

function itemOf({ id, text, task, owner, asked_at }: Question): InboxItem {
  const title = task ? `The task ${task}` : owner;
  return {
    request_id: id,
    title,
    type: 'question',
    reason: text,
    until: null,
    choices: ['answer'],
    opened_at: asked_at,
  };
}

/** What needs a person, longest waiting first. */
export function inboxOf(tasks: Task[], questions: Question[] = []): InboxItem[] {
  const actions = tasks.flatMap((task) => itemsOfTask(task, tasks).map((item) => ({ ...item, repo: task.repo })));
  const standalone = questions.filter(
    ({ id, state }) => state === 'open' && !actions.some(({ request_id }) => request_id === id),
  );
  return [...actions, ...standalone.map(itemOf)].sort((a, b) => (a.opened_at < b.opened_at ? -1 : 1));
}

export const emptyTotals = (): UsageTotals => ({
  runs: 0,
  input_tokens: 0,
  output_tokens: 0,
  cost_usd: 0,
  ms: { working: 0, waiting: 0, retrying: 0, human: 0 },
});
