// The whole state of a task's workflow. It is both input and result, so that starting, continuing as new
// and reopening work the same way.

import type { Role, RuntimeName, Tokens } from '../agent/agent';
import type { Failure } from '../errors';
import type { Lease } from '../lease/lease';
import type { TicketRequest } from '../pool/ticket';
import type { ProcessId } from '../process';
import type { TaskLimits } from '../quota/budget';
import type { ResumeIntent } from '../quota/held-task';
import type { ProfileRules } from '../quota/hold';
import { workflowIdOf } from '../records';
import type { Delivery } from '../remote/delivery';
import type { IssueLink, IssueProgress } from '../remote/issue';
import type { RequestVerdict } from '../requests';
import type { Yield } from '../wait/yield';
import type { Cause } from './causes';
import type { Install, Installed } from './install';
import type { Limits } from './limits';
import type { Choice, Task, TaskPriority, TaskStatus, TaskText } from './task';

export type Stage = 'plan' | 'develop' | 'check' | 'review' | 'deliver' | 'land' | 'done' | 'closed';

const STATUS_IN: Record<Stage, TaskStatus> = {
  plan: 'planning',
  develop: 'developing',
  check: 'checking',
  review: 'reviewing',
  deliver: 'delivering',
  land: 'delivering',
  done: 'done',
  closed: 'closed',
};

/** What a workflow may know of a profile. */
export interface ProfileInfo extends ProfileRules {
  runtime?: RuntimeName;
  account: string;
  /** Profiles with the same `login` can resume each other's conversations. */
  login: string;
  model?: string;
  fallback?: string;
  payPerUse: boolean;
  /** Changes when the definition does. */
  digest: string;
}

/** A section of an agent's prompt. A log stays in its file until the prompt is written. */
export interface PromptSection {
  heading: string;
  text?: string;
  file?: string;
  /** The file is given whole; otherwise only its end. */
  whole?: boolean;
}

export interface Conversation {
  id: string;
  login: string;
  /** Whether it has been given the task's full, current text. */
  briefed: boolean;
  totals?: Tokens;
  /** Whether its last run failed. */
  failed?: boolean;
}

/** What a task takes from layby.yaml. */
export interface RepoSettings {
  copy: string[];
  install?: Install;
  setup?: string;
  check?: string;
  stack?: string;
}

export interface TaskState {
  /** See `upgradeTaskState`. */
  version: number;
  task: Task;
  stage: Stage;
  /** Whether anything has run yet. */
  started: boolean;
  /** Whether a developer has run, in which case a new conversation needs a hand-over note. */
  developed: boolean;
  /** From layby.yaml as it was at `task add`, or at the last `resume` or `retry`. */
  frozen: RepoSettings & { rounds: number };
  limits: Limits;
  profiles: Record<string, ProfileInfo>;
  /** The text before an `edit` that no `resume` has frozen yet. */
  textBeforeEdit?: TaskText;
  /** The commits of the tasks that this one comes after; set once those have ended. */
  startFrom?: string[];
  /** Blocking issues that have no task of their own, and the progress last reported to the tracker. */
  blockers?: IssueLink[];
  reportedProgress?: IssueProgress;
  /** Set for a task that ends as a pull request. */
  delivery?: Delivery;
  /** Set while its commit is in a landing line. The line tries a commit anew for each value. */
  landingAttempt?: string;
  /** It was parked on its way to land, so a person may have changed its worktree. */
  mayHaveEditsInLine?: boolean;
  /** It was reopened after its work had landed, and its branch has yet to take in the base. */
  isBehindBase?: boolean;
  /** The `worktreeGeneration` in which `setup` has run. */
  setupGeneration?: string;
  /** `setup` has failed on merged work, and runs again only before the next check. */
  developerFixesSetup?: boolean;
  /** What the worktree's `install` paths were made from. */
  installed?: Installed;
  /** The lease of `task.stack`, while the task uses it. */
  lease?: Pick<Lease, 'id' | 'ports' | 'project'>;
  conversations: Partial<Record<Role, Conversation>>;
  /** For the next planner or developer run, until one finishes. */
  messages: PromptSection[];
  /** What the agent's last turn yielded on, and the results, which are kept until a run has read them. */
  yields: Yield[];
  yieldResults: PromptSection[];
  /** What their CLIs have denied the task's developers. */
  denied?: string[];
  /** What was wrong with the reviewer's last answer, until one is valid. */
  invalidVerdict?: PromptSection;
  /** What the developer said at the end of each finished run, for the reviewer. */
  summaries: { round: number; text: string }[];
  /** What the reviewer should know of the present commit, such as a flaky check. */
  forReviewer: PromptSection[];
  /** It has a planner, and no plan has been approved yet. */
  awaitsPlan: boolean;
  /** Whether the branch's files equal the base's, so that the developer's answer is all of the work. */
  answerOnly: boolean;
  /** The files of the last commit, and the last failure of `check` that the developer was told of. */
  tree?: string;
  failedCheck?: { tree?: string; log: string };
  /** The paths that the developer was last told had been left out of the commit. */
  leftOutBefore?: string[];
  /** What a person has accepted: these paths, a refusal by the hooks, and `check` failing as it does on the base. */
  acceptedPaths: string[];
  skipsHooks?: boolean;
  acceptsRedBase?: boolean;
  runs: number;
  /** Reviews before this round no longer count as failing to converge: a person has seen them. */
  convergeFrom: number;
  /** Separate budgets: failed runs in a row, failed checks in this round, back-offs in a row. */
  retries: number;
  repairs: number;
  backoffsInRow: number;
  /** More budgets: runs since the last resume or retry, yielding turns in a row, branch moves since the last review. */
  countedRuns: number;
  yieldsInRow: number;
  branchMoves: number;
  /** What is left of the time that the task may wait on caps and outages. */
  waitBudget: number;
  /** The current back-off, if any. */
  backoff?: { reason: 'throttled' | 'outage'; until: number; detail: string };
  /** A `resume` that no step has used yet. It ends a wait on a condition, and bypasses caps known `at` that time. */
  pendingResume?: { at: number; isForAgent?: boolean } & ResumeIntent;
  /** The developer has finished, so a failed commit is retried without a new run, unless a note or edit follows. */
  awaitsCommit?: boolean;
  /** A person has been attached, and what they changed may not be committed yet. */
  wasAttached?: boolean;
  /** Set when the workflow is started only to close the task; names who closed it. */
  closedBy?: string;
  verdicts: RequestVerdict[];
}

export const STATE_QUERY = 'state';

/** The operators' signals and what each carries. */
export interface TaskRequests {
  cancel: object;
  park: { now: boolean; reason?: string; cause?: Cause };
  edit: Partial<TaskText>;
  swap: { developer?: string; reviewer?: string };
  resume: { note?: string };
  attach: { processes: ProcessId[] };
  detach: { attachment: string };
  say: { text: string; now: boolean };
  /** For a task that is on its way to land. It counts from the next time that the task joins its line. */
  squash: object;
  /** `limits` are by task: its own, or those of one above it. */
  adjust: { priority?: TaskPriority; limits?: Record<string, TaskLimits> };
  /** `opened_at` names the action that the operator saw. */
  resolve: { choice: Choice; note?: string; opened_at?: string };
}

export const statusOf = ({ task, stage, started }: TaskState): TaskStatus =>
  task.action ? 'needs_human' : started || stage === 'closed' ? STATUS_IN[stage] : 'queued';

/** Adds a section to the developer's next prompt, in place of an earlier one with its heading. */
export function setMessage(state: TaskState, message: PromptSection): void {
  state.messages = [...state.messages.filter(({ heading }) => heading !== message.heading), message];
}

/** Takes new settings from layby.yaml. What has changed is run again. */
export function adoptSettings(state: TaskState, settings: RepoSettings): void {
  const { setup, install, rounds } = state.frozen;
  if (settings.setup !== setup) state.setupGeneration = undefined;
  if (JSON.stringify(settings.install) !== JSON.stringify(install)) state.installed = undefined;
  state.frozen = { ...settings, rounds };
}

export const profileFor = ({ developer, reviewer }: Task, role: Role): string =>
  role === 'reviewer' ? reviewer : developer;

/** A profile and then its fallbacks, each once. */
export function fallbackChain(profiles: Record<string, { fallback?: string }>, first: string): string[] {
  const chain = new Set([first]);
  for (const name of chain) chain.add(profiles[name]?.fallback ?? first);
  return [...chain];
}

/** The pool of agent slots, and a task's ticket in it. */
export const AGENTS = 'agents';
export const slotTicket = (task: string): string => `slot-${task}`;

export const slotRequest = ({ id, worktree, created_at, priority = 'normal' }: Task): Omit<TicketRequest, 'host'> => ({
  id: slotTicket(id),
  kind: 'agent',
  owner: worktree,
  units: 1,
  priority,
  task: id,
  workflow: workflowIdOf('task', id),
  // Rank by the task's age, so that a task returning from a wait goes ahead of newer ones.
  since: Date.parse(created_at),
});

export const runNumber = (count: number): string => String(count).padStart(5, '0');

/** A failure that recreating the worktree fixes. */
export const WORKTREE_GONE: Failure = {
  kind: 'not_found',
  code: 'WORKTREE_GONE',
  message: 'The worktree was deleted.',
};
