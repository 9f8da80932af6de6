// What a task's activities are given. Each input is stored in history, so it leaves out what they do not read.

import type { LeftOut } from './forbidden-files';
import { notesForPrompt } from './notes';
import type { TaskState } from './state';
import type { Task } from './task';

type TaskFields = 'id' | 'host' | 'title' | 'round' | 'after' | 'created_at' | 'developer';
type GitFields = 'repo' | 'git_dir' | 'worktree' | 'branch' | 'base' | 'base_commit' | 'head';

export interface StepInput
  extends Pick<TaskState, 'frozen' | 'startFrom' | 'lease' | 'developed' | 'acceptedPaths' | 'skipsHooks'> {
  /** For a task that ends as a pull request: the remote of its base, and the last commit that was pushed. */
  remote?: { base: string; pushed: string | null };
  task: Pick<Task, TaskFields | GitFields>;
}

export interface PromptInput
  extends StepInput,
    Pick<TaskState, 'messages' | 'yieldResults' | 'summaries' | 'forReviewer' | 'invalidVerdict'> {
  task: StepInput['task'] & Pick<Task, 'body' | 'accept' | 'issue' | 'plan' | 'summary' | 'reviews'>;
  notes: string[];
  /** The notes that no agent has read. */
  newNotes?: string[];
}

export function stepInput(state: TaskState): StepInput {
  const { task, frozen, startFrom, lease, developed, acceptedPaths, skipsHooks, delivery } = state;
  const { id, host, title, round, after, created_at, developer } = task;
  const { repo, git_dir, worktree, branch, base, base_commit, head } = task;
  const fields = {
    id,
    host,
    title,
    round,
    after,
    created_at,
    developer,
    repo,
    git_dir,
    worktree,
    branch,
    base,
    base_commit,
    head,
  };
  const remote = delivery && { base: delivery.to.baseRemote, pushed: delivery.pushed };
  return { task: fields, frozen, startFrom, lease, developed, acceptedPaths, skipsHooks, remote };
}

/** `conversation` is the one that the run resumes. */
export function promptInput(state: TaskState, conversation?: string): PromptInput {
  const { messages, yieldResults, summaries, forReviewer, invalidVerdict } = state;
  const notes = notesForPrompt(state.task, conversation);
  const { body, accept, issue, plan, summary, reviews } = state.task;
  const input = stepInput(state);
  const task = { ...input.task, body, accept, issue, plan, summary, reviews: reviews.slice(-1) };
  return { ...input, task, messages, yieldResults, ...notes, summaries, forReviewer, invalidVerdict };
}

/** How an agent run relates to the earlier ones. */
export type Continuity = 'first' | 'hand_over' | 'unbriefed' | 'briefed';

export interface Workspace {
  /** Differs each time that `setup` is needed, so that it runs once for each. */
  worktreeGeneration: string;
  base: string;
  /** Files with conflicts from merging the tasks that this one comes after. */
  conflicts?: string[];
}

export interface CommitResult {
  head: string;
  /** Whether the branch's files differ from the base's. */
  changed: boolean;
  /** The commit that the task's own work is a diff against, and the branch's files. Absent if nothing was committed. */
  base?: string;
  tree?: string;
  /** Why the worktree could not be committed. The developer can fix it. */
  problem?: string;
  /** What stays in the worktree. The rest was committed. */
  leftOut?: LeftOut[];
  /** A commit hook that refused the work, and the file that has its output. */
  refusal?: { hook: string; log: string };
}

/** How `check` went on the base. `unknown` if it could not be run there, or a pause `held` it back. */
export type BaseCheck = { result: 'passed' | 'failed' | 'unknown'; log?: string; held?: true };
